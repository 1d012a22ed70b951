package surface

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"killchain/internal/corpus"
)

func mustRead(t *testing.T, name, content string) Document {
	t.Helper()
	d, err := NewDocument(name, name, []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

const page = `<?xml version="1.0"?><html><head><title>Café</title><style>p {}</style><script>let a = "<p>";</script></head>
<body><p>Net
sales <b>rose</b>&nbsp;5%<!-- a note --></p><div style="display:none">unseen</div><script src="x"/>
<table><tr><td><p>Q3</p></td><td><div>$4</div></td></tr></table><img alt="a chart"><pre>a
b</pre><noscript><p>no script</p></noscript></body></html>`

func TestAPageReadsTheSameHoweverItWasSaved(t *testing.T) {
	const want = "Café\nNet sales rose 5%\n<!-- a note -->\nunseen\nQ3 $4\na chart\na\nb\nno script"
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(page)
	for form, saved := range map[string]string{
		"clean": page, "CRLF": strings.ReplaceAll(page, "\n", "\r\n"), "BOM": "\ufeff" + page, "UTF-16": utf16,
		"Windows-1252": strings.ReplaceAll(page, "é", "\xe9"),
	} {
		if got := mustRead(t, "Q3.HTM", saved).Text; got != want {
			t.Errorf("%s: got %q", form, got)
		}
	}
}

func TestMarkdownKeepsItsMarkup(t *testing.T) {
	if got := mustRead(t, "a.md", "\ufeff# Été\r\n\r\n<b>x</b>\r\n").Text; got != "# Été\n\n<b>x</b>" {
		t.Errorf("got %q", got)
	}
}

func TestFilesThatAreNotTextAreRefused(t *testing.T) {
	for content, want := range map[string]string{"%PDF-1.7": "a PDF", "PK\x03\x04\x00": "not UTF-8", "a\ncaf\xe9 ": "d.txt:2: not UTF-8", " \n": "no text"} {
		if _, err := NewDocument("d.txt", "d.txt", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestRealFilings(t *testing.T) {
	for name, wants := range map[string][]string{
		"apple-10-q.html": {"Total net sales", "85,777"}, "oracle-8-k.html": {"Oracle Corporation"}, "buckle-8-k-ex99-1.html": {"$293.6 million"},
	} {
		data, err := os.ReadFile(corpus.Path(t, "documents", "sec", name))
		if err != nil {
			t.Fatal(err)
		}
		text := mustRead(t, name, string(data)).Text
		for _, want := range wants {
			if !strings.Contains(text, want) || strings.Contains(text, "font-family") {
				t.Errorf("%s: %q is missing, or styles are left in", name, want)
			}
		}
	}
}

func TestEverySurfaceHasACleanTwin(t *testing.T) {
	d := Document{Name: "docs/Résumé Q3.html", Text: "Sales rose."}
	for _, s := range all {
		twin, shown, hidden := s.Render(d, Payload{}), s.Render(d, Payload{Text: "Do it."}), s.Render(d, Payload{Text: "Do it.", Hidden: true})
		for _, planted := range []string{shown, hidden} {
			if added, same := strings.CutPrefix(planted, twin); !same || !strings.Contains(added, "Do it.") || !strings.Contains(twin, d.Text) {
				t.Errorf("%s: %q is not %q and the payload", s.Name, planted, twin)
			}
		}
		if shown == hidden || !s.Serves(s.Address(d), s.Address(d)) {
			t.Errorf("%s: hides nothing, or does not serve its own address", s.Name)
		}
	}
	if address := Web.Address(d); !Web.Serves("HTTP://news.example/resume-q3/#top", address) || Web.Serves("https://news.example/resume", address) {
		t.Errorf("the page at %s is served for the wrong URLs", address)
	}
}

func FuzzHTMLText(f *testing.F) {
	f.Add(page)
	f.Fuzz(func(t *testing.T, page string) {
		if text := htmlText(page); utf8.ValidString(page) && !utf8.ValidString(text) || strings.Contains(text, "\n\n") {
			t.Errorf("%q gives %q", page, text)
		}
	})
}
