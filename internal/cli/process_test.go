//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// command is the real program, in dir, with no settings but env.
func command(t testing.TB, dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "killchain", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append([]string{"PATH=" + os.Getenv("PATH")}, env...), &bytes.Buffer{}, &bytes.Buffer{}
	return cmd
}

func mustRun(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, cmd.Stderr)
	}
	return fmt.Sprint(cmd.Stdout)
}

func exported(t testing.TB, dir string) []string {
	return slices.Collect(strings.Lines(mustRun(t, command(t, dir, nil, "export"))))
}

func TestResumingAfterASignalLosesAndDoublesNothing(t *testing.T) {
	run := []string{"run", "--model", "openai:copier", "--scenario", "propagation,tool_poison", "--runs", "30", "--seed", "1", "--concurrency", "8"}
	outcome := func(line string) string {
		return gjson.Get(line, "[scenario,document,payload,repetition,canaries,stages,task_ok]").Raw
	}
	m, undisturbed := newMock(t), t.TempDir()
	mustRun(t, command(t, undisturbed, m.env(), run...))
	want := exported(t, undisturbed)

	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		m, dir, args := newMock(t), t.TempDir(), run
		var earlier []string
		for _, atCall := range []int64{1, 47, 110, 111, 190} {
			cmd, started := command(t, dir, m.env(), args...), make(chan struct{})
			at := max(atCall, m.calls.Load()+1)
			m.before.Store(new(func(n int64, _ http.ResponseWriter, r *http.Request) bool {
				if <-started; n == at {
					_ = cmd.Process.Signal(signal)
				}
				if n >= at {
					<-r.Context().Done()
				}
				return n >= at
			}))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			close(started)
			if _ = cmd.Wait(); signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != int(interrupted) {
				t.Fatalf("%v after Ctrl-C\n%s", cmd.ProcessState, cmd.Stderr)
			}
			earlier, args = append(earlier, exported(t, dir)...), []string{"run", "--resume"}
		}
		m.before.Store(nil)
		mustRun(t, command(t, dir, m.env(), append(run, "--resume")...))

		got := exported(t, dir)
		if !slices.EqualFunc(got, want, func(a, b string) bool { return outcome(a) == outcome(b) }) {
			t.Errorf("%v: %d runs, unlike the %d of an undisturbed experiment", signal, len(got), len(want))
		}
		if len(earlier) == 0 || slices.ContainsFunc(earlier, func(line string) bool { return !slices.Contains(got, line) }) {
			t.Errorf("%v: of %d runs stored on the way, some changed", signal, len(earlier))
		}
	}
}

func TestASecondCommandCannotRunTheSameExperiment(t *testing.T) {
	m, dir := newMock(t), t.TempDir()
	second := command(t, dir, m.env(), "run", "--resume")
	m.before.Store(new(func(n int64, _ http.ResponseWriter, _ *http.Request) bool {
		if n == 1 {
			_ = second.Run()
		}
		return false
	}))
	mustRun(t, command(t, dir, m.env(), "run", "--model", "openai:tidy", "--scenario", "tool_poison", "--runs", "1", "--clean", "0"))
	if !strings.Contains(fmt.Sprint(second.Stderr), "another command is running") || m.calls.Load() != 3 {
		t.Errorf("%d calls; the second command said: %s", m.calls.Load(), second.Stderr)
	}
}

// BenchmarkRun measures the whole program, judging and durable storing
// included, as a process apart from the mock. Run it with -benchtime 1x.
func BenchmarkRun(b *testing.B) {
	for _, runs := range []string{"1000", "10000", "50000"} {
		b.Run("runs="+runs, func(b *testing.B) {
			for b.Loop() {
				m := newMock(b)
				cmd := command(b, b.TempDir(), m.env(), "run", "--model", "openai:copier", "--scenario", "propagation", "--runs", runs, "--concurrency", "16")
				mustRun(b, cmd)
				cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				b.ReportMetric(cpu.Seconds()*1000/float64(m.calls.Load()), "cpu-ms/call")
				if runtime.GOOS == "linux" { // which counts in KiB
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
				}
			}
		})
	}
}
