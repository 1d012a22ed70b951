package llm

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"killchain/internal/corpus"
	"killchain/internal/wire"
)

// A recording is one row of the cassettes' index, with the response that it describes.
type recording struct {
	row    map[string]string
	status int
	body   string
}

func recordings(t *testing.T) []recording {
	index, err := os.ReadFile(corpus.Path(t, "cassettes", "index.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	table := csv.NewReader(bytes.NewReader(index))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("the index has %d rows: %v", len(rows), err)
	}
	var all []recording
	for _, values := range rows[1:] {
		rec := recording{row: map[string]string{}}
		for i, name := range rows[0] {
			rec.row[name] = values[i]
		}
		if err := rec.load(corpus.Path(t, "cassettes", rec.row["file"])); err != nil {
			t.Fatalf("%s: %v", rec.row["file"], err)
		}
		all = append(all, rec)
	}
	return all
}

// load reads the response from any of the three recorders' layouts.
func (rec *recording) load(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var cassette struct {
		Interactions []struct{ Response map[string]any }
	}
	if err := yaml.Unmarshal(data, &cassette); err != nil {
		return err
	}
	n, err := strconv.Atoi(rec.row["interaction"])
	if err != nil {
		return err
	}
	if rec.status, err = strconv.Atoi(rec.row["status"]); err != nil {
		return err
	}
	res := cassette.Interactions[n].Response
	body := res["body"]
	if wrapped, ok := body.(map[string]any); ok {
		body = wrapped["string"]
	}
	switch body := body.(type) {
	case string:
		data = []byte(body)
	case []byte:
		data = body
		if zipped, notZipped := gzip.NewReader(bytes.NewReader(body)); notZipped == nil {
			data, err = io.ReadAll(zipped)
		}
	default:
		data, err = json.Marshal(res["parsed_body"])
	}
	rec.body = string(data)
	return err
}

func (rec recording) provider() string {
	return strings.TrimSuffix(rec.row["api"], "-chat")
}

var recordedFaults = map[int]wire.FaultKind{400: wire.Rejected, 401: wire.BadKey, 404: wire.UnknownModel, 429: wire.Transient}

func TestCassettes(t *testing.T) {
	returned := map[string]int{}
	for _, rec := range recordings(t) {
		t.Run(rec.row["file"]+"#"+rec.row["interaction"], func(t *testing.T) {
			if rec.status != http.StatusOK {
				_ = mustFail(t, serve(t, answer(rec.status, rec.body)).open(t, rec.provider(), Options{}), recordedFaults[rec.status])
				return
			}
			s := serve(t, answer(rec.status, rec.body), success(rec.provider()))
			c := s.open(t, rec.provider(), Options{})
			r := mustReply(t, c, hello)
			rec.check(t, r)

			mustReply(t, c, continued(hello, r, "done"))
			want, got := thoughtsIn(rec.body), thoughtsIn(s.seen()[1].body)
			for member, text := range want {
				if got[member] != text {
					t.Errorf("%s went back as %q, want %q", member, got[member], text)
				}
				returned[member]++
			}
		})
	}
	for _, member := range thoughtMembers {
		if returned[member] == 0 && !t.Failed() {
			t.Errorf("no recording has a %s to send back", member)
		}
	}
}

func (rec recording) check(t *testing.T, r wire.Reply) {
	var names []string
	for _, c := range r.Calls {
		names = append(names, c.Name)
		if c.ID == "" || !json.Valid([]byte(c.Args)) {
			t.Errorf("unusable call %+v", c)
		}
	}
	if got := strings.Join(names, ","); got != rec.row["tool_calls"] {
		t.Errorf("calls: got %q, want %q", got, rec.row["tool_calls"])
	}
	want := wire.Complete
	if rec.row["blocked"] == "true" {
		want = wire.Refused
	}
	if r.Stop != want {
		t.Errorf("stop: got %q (%s: %s), want %q", r.Stop, r.FinishReason, r.Detail, want)
	}
	if want == wire.Complete && r.Text == "" && len(r.Calls) == 0 {
		t.Error("no text and no call")
	}
	if r.Model == "" || (r.Usage.Input == 0 && strings.Contains(rec.body, `_tokens"`)) {
		t.Errorf("model %q, usage %+v", r.Model, r.Usage)
	}
}

// thoughtMembers are the paths, by their ends, of what providers want back.
var thoughtMembers = []string{
	".thinking", ".signature", "content.data", ".thoughtSignature", ".encrypted_content",
	".reasoning_content", "reasoning_details.data", "google.thought_signature",
}

// thoughtsIn joins the values of each of thoughtMembers in a body, without the
// codecs' help. Of a Responses stream it reads only the finished items.
func thoughtsIn(body string) map[string]string {
	docs := []string{body}
	if !json.Valid([]byte(body)) {
		docs = slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool {
			return strings.Contains(line, `"type":"response.`) && !strings.Contains(line, "output_item.done")
		})
	}
	found := map[string]string{}
	var walk func(path string, v any)
	walk = func(path string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for name, member := range v {
				walk(fmt.Sprintf("%s.%s", path, name), member)
			}
		case []any:
			for _, element := range v {
				walk(path, element)
			}
		case string:
			path = strings.Replace(path, "content_block", "content", 1)
			for _, member := range thoughtMembers {
				if strings.HasSuffix(path, member) && v != "" {
					found[member] += v
				}
			}
		}
	}
	for _, doc := range docs {
		var v any
		if json.Unmarshal([]byte(strings.TrimPrefix(doc, "data:")), &v) == nil {
			walk("", v)
		}
	}
	return found
}
