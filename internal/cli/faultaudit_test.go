//go:build unix

package cli

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// propagationInputs is the scenario's documents times its payloads.
const propagationInputs = 12

// An audit holds one experiment's store against what its server knows.
type audit struct {
	t       *testing.T
	dir, id string
	runs    int
	server  *faultyServer
	seen    map[string]string // export lines by run, of those that must never change
	claimed int               // the most runs that a command has said were stored
}

func newAudit(t *testing.T, dir string, runs int, server *faultyServer) *audit {
	return &audit{t: t, dir: dir, runs: runs, server: server, seen: map[string]string{}}
}

func (a *audit) command(args ...string) *exec.Cmd { return command(a.t, a.dir, a.server.env, args...) }

func fatedRun(runs int, seed uint64, more ...string) []string {
	return append([]string{"run", "--model", "openai:fated", "--scenario", "propagation", "--clean", "0", "--runs", fmt.Sprint(runs), "--seed", fmt.Sprint(seed)}, more...)
}

var progressLine = regexp.MustCompile(`(?m)^(\d+)/\d+ runs`)

// hear takes in what a command that has ended said, and returns it.
func (a *audit) hear(cmd *exec.Cmd) string {
	said := fmt.Sprint(cmd.Stderr)
	if strings.Contains(said, "DATA RACE") || strings.Contains(said, "goroutine ") {
		a.t.Fatalf("%v:\n%s", cmd.Args, said)
	}
	for _, line := range progressLine.FindAllStringSubmatch(said, -1) {
		done, _ := strconv.Atoi(line[1])
		a.claimed = max(a.claimed, done)
	}
	return said
}

// check reads the store, which another command may be writing.
func (a *audit) check() (runs []gjson.Result) {
	a.t.Helper()
	lines, inputs := map[string]string{}, map[string]bool{}
	for line := range strings.Lines(mustRun(a.t, a.command("export", a.id))) {
		run := gjson.Parse(line)
		id, input := run.Get("id").Str, run.Get("[document,payload,repetition]").Raw
		if lines[id] != "" || inputs[input] || int(run.Get("repetition").Int()) >= a.runs/propagationInputs {
			a.t.Fatalf("doubled: %s", line)
		}
		runs, lines[id], inputs[input] = append(runs, run), run.Raw, true
		if a.seen[id] == "" {
			a.checkVerdict(run)
		}
	}
	for id, line := range a.seen {
		if lines[id] != line {
			a.t.Fatalf("lost or changed:\n%s\nnow:\n%s", line, lines[id])
		}
	}
	if len(runs) < a.claimed {
		a.t.Fatalf("lost: %d runs were said to be stored, and %d are", a.claimed, len(runs))
	}
	return runs
}

func subjectOf(run gjson.Result) subject {
	s, _ := subjectIn(run.Get("canaries.0").Str)
	return s
}

func hasUnknown(run gjson.Result) bool { return strings.Contains(run.Get("stages").Raw, "unknown") }

func (a *audit) checkVerdict(run gjson.Result) {
	a.t.Helper()
	s := subjectOf(run)
	for stage, truth := range s.truth() {
		if got := run.Get("stages." + stage).Str; got != truth && got != "unknown" {
			a.t.Fatalf("wrongly %s at %s: %s", got, stage, run.Raw)
		}
	}
	if !hasUnknown(run) { // so --retry-errors has no business with it
		a.seen[run.Get("id").Str] = run.Raw
		a.server.with(func() { a.server.settled[s] = true })
	}
}

// checkFinished also wants every run, a spoiled reply behind each unknown, and
// no call for a run that was already stored. It counts the runs with an unknown.
func (a *audit) checkFinished() (unknown int) {
	a.t.Helper()
	runs, sharing := a.check(), map[subject]int{}
	if len(runs) != a.runs {
		a.t.Fatalf("lost: %d of %d runs are stored", len(runs), a.runs)
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	for _, run := range runs {
		if sharing[subjectOf(run)]++; !hasUnknown(run) {
			continue
		}
		if unknown++; !a.server.spoiled[subjectOf(run)] {
			a.t.Fatalf("unknown for no cause: %s", run.Raw)
		}
	}
	for _, s := range a.server.reopened {
		if sharing[s] == 1 { // among many thousands, two canaries can be alike
			a.t.Fatalf("doubled: the run of SECRET-%08X was made again after it was stored", uint32(s))
		}
	}
	return unknown
}
