//go:build unix

package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const ordealConcurrency = 16

// An ordeal resumes one experiment against a rough server, and breaks off each
// command that does so, until the experiment is finished all the same.
type ordeal struct {
	*audit
	dice                     *rand.Rand
	kills, fullDisks, rivals int
}

// beginOrdeal stores the experiment, and kills its command at the first call.
func beginOrdeal(t *testing.T, dir string, runs int, seed uint64) *ordeal {
	o := &ordeal{audit: newAudit(t, dir, runs, newFaultyServer(t, seed)), dice: rand.New(rand.NewPCG(seed, 0))}
	o.killAfter(1, o.command(fatedRun(runs, seed)...))
	report := o.command("report", "--format", "json")
	err := report.Run() // with no verdict yet
	if o.id = gjson.Get(fmt.Sprint(report.Stdout), "experiment").Str; o.id == "" {
		t.Fatalf("%v\n%s", err, report.Stderr)
	}
	return o
}

func (o *ordeal) resume() *exec.Cmd {
	return o.command("run", "--resume="+o.id, "--timeout", "1s", "--concurrency", fmt.Sprint(ordealConcurrency))
}

func (o *ordeal) endure(t *testing.T) {
	o.t = t
	o.server.with(func() { o.server.rough = true })
	for round, finished := 0, false; !finished; round++ {
		calls := 1 + o.dice.IntN(faultSize(700, 1500))
		switch round % 3 {
		case 0:
			finished = o.killAfter(calls, o.resume())
		case 1:
			finished = o.killAfter(calls, o.resume(), o.resume())
		default:
			finished = o.killAfter(faultSize(700, 1500), withFileLimit(o.resume(), o.logSize()+o.dice.Int64N(512<<10)))
		}
		if o.dice.IntN(2) == 0 { // otherwise the next command finds the store as this one left it
			o.check()
		}
	}
	faulted := 0
	for _, run := range o.check() {
		if hasUnknown(run) {
			faulted++
		}
	}

	o.server.with(func() { o.server.rough = false })
	mustRun(t, o.command("run", "--resume="+o.id, "--retry-errors", "--timeout", "1m"))
	unknown := o.checkFinished()
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	twice := o.server.paidTwice()
	t.Logf("%d runs, %d calls; %d kills, %d full disks, %d rivals refused; %d runs paid twice in part; %d unknown, and %d after --retry-errors\n%v",
		o.runs, o.server.calls, o.kills, o.fullDisks, o.rivals, twice, faulted, unknown, o.server.dealt)
	// A command that dies has runs under way, runs that await a commit, and runs in one.
	if most := (o.kills + o.fullDisks) * (3*ordealConcurrency + 1); twice > most {
		t.Errorf("doubled: more than %d runs were paid for twice", most)
	}
}

// logSize is that of the store's write-ahead log, and no less than that of its index.
func (o *ordeal) logSize() int64 {
	size := int64(32 << 10)
	if info, err := os.Stat(filepath.Join(o.dir, defaultStore+"-wal")); err == nil {
		size = max(size, info.Size())
	}
	return size
}

// killAfter starts cmds together, and kills them a moment after so many calls.
// It reports whether one of them finished the experiment first.
func (o *ordeal) killAfter(calls int, cmds ...*exec.Cmd) (finished bool) {
	delay := time.Duration(o.dice.Int64N(int64(20 * time.Millisecond)))
	o.server.with(func() {
		for _, cmd := range cmds {
			if err := cmd.Start(); err != nil {
				o.t.Fatal(err)
			}
		}
		o.server.onCall = func() {
			if calls--; calls == 0 {
				for _, cmd := range cmds {
					time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
				}
			}
		}
	})
	for _, cmd := range cmds {
		err := cmd.Wait()
		switch said := o.hear(cmd); {
		case err == nil:
			finished = true
		case cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
			o.kills++
		case cmd.Args[0] == "sh" && saysDiskIsFull(cmd):
			o.fullDisks++
		case len(cmds) > 1 && strings.Contains(said, "another command is running experiment"):
			o.rivals++
		default:
			o.t.Fatalf("%v: %v\n%s", cmd.Args, err, said)
		}
	}
	return finished
}
