package input

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

type item struct {
	Name string `json:"name"`
	On   bool   `json:"on,omitempty"`
}

type sample struct {
	Title string         `json:"title"`
	Count *int           `json:"count,omitempty"`
	Rate  float64        `json:"rate,omitempty"`
	Tags  List           `json:"tags,omitempty"`
	Items []item         `json:"items,omitempty"`
	Free  map[string]any `json:"free,omitempty"`
}

func read(text string) (sample, YAML, error) {
	var s sample
	doc, err := ReadYAML(fstest.MapFS{"f.yaml": {Data: []byte(text)}}, "f.yaml", Place{}, &s)
	return s, doc, err
}

const clean = `---
title: |
  Société
  Générale
count: 010
tags: 0123
items:
  - &first {name: no, on: true}
  - <<: *first
    name: "1.10"
free: {id: 0123, n: 1.50, list: [true, ~]}
`

func TestValuesAreTakenAsWritten(t *testing.T) {
	want := sample{
		Title: "Société\nGénérale\n", Count: new(10), Tags: List{"0123"}, Items: []item{{"no", true}, {"1.10", true}},
		Free: map[string]any{"id": "0123", "n": json.Number("1.50"), "list": []any{true, nil}},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for form, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "no last newline": strings.TrimSpace(clean),
	} {
		got, doc, err := read(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v", form, got, err)
		}
		if at := doc.At("items", 1, "name", "deeper").String(); at != "f.yaml:10" {
			t.Errorf("%s: the second item's name is at %s", form, at)
		}
	}
}

func TestProblemsNameTheLineAndTheFix(t *testing.T) {
	bomb := "title: x\nfree:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("  a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9)+"x")
	}
	for text, want := range map[string]string{
		"title: x\ncuont: 1":                   "f.yaml:2: unknown key \"cuont\"\nhint: did you mean \"count\"?",
		"title: x\nitems:\n  - on: true":       `f.yaml:3: "name" is missing`,
		"title:\n":                             `f.yaml:1: "title" is missing`,
		"title: x\ncount: 1.7":                 `f.yaml:2: "count" needs a whole number, not "1.7"`,
		"title: x\nrate: 1,5":                  `f.yaml:2: "rate" needs a number such as 1.5`,
		"title: x\nrate: .nan":                 `f.yaml:2: "rate" needs a number`,
		"title: {{carrier}}":                   "quote",
		"title: x\nfree: {url: {{carrier}}}":   "quote",
		"title: Note: this":                    "quote text",
		"title: x\ntitle: y":                   "f.yaml:2: ",
		"title: x\nitems:\n\t- name: y":        "not tabs",
		"title: x\nitems: y":                   `f.yaml:2: "items" needs a list`,
		"title: x\ntags:\n  - a\n  -\n":        "f.yaml:4: an empty list item",
		"title: *bold*":                        "f.yaml:1: unknown alias",
		"title: !important thing":              "f.yaml:1: unknown tag",
		"title: x\n---\ntitle: y":              "f.yaml:3: a second YAML document",
		"# nothing\n":                          "f.yaml: the file is empty",
		"- a":                                  "f.yaml:1: the file needs keys and values",
		"\ntitle: caf\xe9 au lait":             "f.yaml:2: not UTF-8 text\nhint: save the file as UTF-8",
		"\ufeff\ntitle: caf\xe9 au lait":       "f.yaml:2: not UTF-8 text",
		"t\x00i\x00":                           "f.yaml:1: not UTF-8 text",
		"title: " + strings.Repeat("[", 1e5):   "over the limit",
		"title: " + strings.Repeat("x", 2<<20): "over the limit of 1 MiB",
		bomb:                                   "over the limit",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestAMistypedPathSuggestsItsNeighbour(t *testing.T) {
	_, err := ReadFile(fstest.MapFS{"docs/q3.html": {}}, "docs/q3.htm", 1, Place{"s.yaml", 4})
	if want := "s.yaml:4: no such file \"docs/q3.htm\"\nhint: did you mean \"q3.html\"?"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func FuzzReadYAML(f *testing.F) {
	f.Add(clean)
	f.Add("title: &a [*a]\n? [x]\n: !!str y\n<<: [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := read(text); err != nil && !strings.Contains(err.Error(), "f.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
