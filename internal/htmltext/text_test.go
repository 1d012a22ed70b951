package htmltext

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"killchain/internal/layout"
)

func hidden(page string) string {
	var found []string
	for _, span := range Spans(page) {
		if span.Hidden != layout.Visible {
			found = append(found, fmt.Sprint(span.Hidden, " ", span.Text))
		}
	}
	return strings.Join(found, "; ")
}

func TestWhatABrowserWouldNotShow(t *testing.T) {
	for page, want := range map[string]string{
		`a <span style="DISPLAY: None !important">b <b>c</b></span> d`: "hidden_element b c",
		`<p hidden>a<p>b`: "hidden_element a",
		`<table><tr><td style="display:none"/><td hidden>a<td>b</table>`:                                 "hidden_element a",
		`<div style="visibility:hidden">a <i style="visibility:visible">b</i></div>`:                     "hidden_element a",
		`<p class="x">a</p><p class="x" id="y">b</p><style>#y{display:block} q,.x{display:none}</style>`: "hidden_element a",
		`<style>@media print{p{display:none}} @media screen{div i{opacity:0}}</style><p>a<div><i>b`:      "hidden_element b",
		`<template>a</template><div style="height:0;overflow:hidden">b</div>`:                            "hidden_element a\nb",
		`<div style="font-size:0">a<p style="font-size:12pt">b</p></div>`:                                "tiny a",
		`<p style="position:absolute;left:-9999px">a`:                                                    "off_page a",
		`<p style="color:#fff">a</p><p style="color:white;background:navy">b`:                            "no_contrast a",
		`<body bgcolor="black"><font color="#010101">a</font><font color="white">b`:                      "no_contrast a",
		`<link rel="stylesheet" href="x.css"><p style="color:#fff">a`:                                    "",
		`<p style="color:#fff;background:url(x.png)">a`:                                                  "",
		`<!-- Created with Pagemaker 4 --><p>a<!-- b -->`:                                                "metadata <!-- Created with Pagemaker 4 -->; comment <!-- b -->",
		`<title>a</title>b<img alt="c">`:                                                                 "metadata a; metadata c",
		`<div style="display:none"><ix:header>a</ix:header><p>b</div>c`:                                  "xbrl_header a; hidden_element b",
		strings.Repeat("<div>", 5000) + `<p hidden>a`:                                                    "hidden_element a",
	} {
		if got := hidden(page); got != want {
			t.Errorf("%.100s:\n got %q\nwant %q", page, got, want)
		}
	}
}

func FuzzSpans(f *testing.F) {
	f.Add(`<style>@media screen{p>i{color:rgb(1,2,3);font:0/0 a}}</style><p style="left:-1e9px">a<i>b</i><!-- c --><pre>d` + "\n\ne")
	f.Fuzz(func(t *testing.T, page string) {
		if text := layout.Text(Spans(page)); !utf8.ValidString(text) || strings.Contains(text, "\n\n") || text != strings.TrimSpace(text) {
			t.Errorf("%q gives %q", page, text)
		}
	})
}
