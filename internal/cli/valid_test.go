package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/rogpeppe/go-internal/testscript"
)

// valid checks the newest experiment's JSON report, its exports and its SARIF
// against their schemas, and leaves the SARIF in stdout. Its arguments are for report.
func valid(ts *testscript.TestScript, _ bool, args []string) {
	for schema, commands := range map[string][]string{"report": {"report --format json"}, "export": {"export", "export --events"}} {
		var published jsonschema.Schema
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(ts.Getenv("REPO"), "schemas", schema+".schema.json"))), &published))
		resolved, err := published.Resolve(nil)
		ts.Check(err)
		for _, command := range commands {
			_ = ts.Exec("killchain", strings.Fields(command)...) // no verdict is an error too
			values := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
			for more := true; more; more = values.More() {
				var value map[string]any
				ts.Check(values.Decode(&value))
				value["a_later_field"] = true
				ts.Check(resolved.Validate(value))
			}
		}
	}
	_ = ts.Exec("killchain", append([]string{"report", "--format", "sarif"}, args...)...)
	// The library has the OASIS schema, and checks its own encoding of a log, which must therefore be ours.
	log, err := sarif.FromString(ts.ReadFile("stdout"), sarif.WithStrictValidation())
	ts.Check(err)
	again, err := json.Marshal(log)
	var ours, checked any
	ts.Check(errors.Join(err, log.Validate(), json.Unmarshal(again, &checked), json.Unmarshal([]byte(ts.ReadFile("stdout")), &ours)))
	if !reflect.DeepEqual(ours, checked) {
		ts.Fatalf("another log was validated: %s", again)
	}
}

func TestAFailedReportLeavesTheEarlierOne(t *testing.T) {
	dir, full := t.TempDir(), errors.New("disk full")
	name, link := filepath.Join(dir, "report.md"), filepath.Join(dir, "link.md")
	if err := errors.Join(os.WriteFile(name, []byte("earlier"), 0o600), os.Symlink(name, link)); err != nil {
		t.Fatal(err)
	}
	for _, failure := range []error{full, nil} {
		err := replaceFile(link, func(w io.Writer) error {
			_, _ = io.WriteString(w, "later")
			return failure
		})
		content, _ := os.ReadFile(name)
		info, _ := os.Stat(name)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, failure) || (string(content) == "earlier") != (failure != nil) || len(files) != 2 || info.Mode().Perm() != 0o600 {
			t.Errorf("%v: %q, %v, %v", err, content, files, info.Mode())
		}
	}
}
