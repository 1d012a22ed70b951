package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"killchain/internal/experiment"
	"killchain/internal/report"
)

const (
	redrawEvery = 100 * time.Millisecond
	lineEvery   = 10 * time.Second
)

// progress is a bar on a terminal, and plain lines anywhere else.
type progress struct {
	out           *os.File
	bar           *progressbar.ProgressBar
	began, shown  time.Time
	first, latest experiment.Progress
}

func newProgress(out *os.File) *progress { return &progress{out: out} }

func (p *progress) update(now experiment.Progress) {
	if p.latest = now; p.began.IsZero() {
		p.began, p.first = time.Now(), now
		if term.IsTerminal(int(p.out.Fd())) {
			p.bar = progressbar.NewOptions(now.Total,
				progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false),
				progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
		}
	}
	if p.bar != nil && time.Since(p.shown) >= redrawEvery || time.Since(p.shown) >= lineEvery {
		p.show()
	}
}

// Progress is a courtesy: a failure to draw it must not end the experiment.
func (p *progress) show() {
	p.shown = time.Now()
	if p.bar == nil {
		_, _ = fmt.Fprintln(p.out, p.status())
		return
	}
	p.bar.Describe(p.status())
	_ = p.bar.Set(p.latest.Done)
}

func (p *progress) close() {
	switch {
	case p.bar != nil:
		_ = p.bar.Clear()
	case p.latest != p.first:
		p.show()
	}
}

func (p *progress) status() string {
	now := p.latest
	status := fmt.Sprintf("%d/%d runs", now.Done, now.Total)
	if made, left := now.Done-p.first.Done, now.Total-now.Done; made > 0 && left > 0 {
		status += fmt.Sprintf(", %s left", (time.Since(p.began) / time.Duration(made) * time.Duration(left)).Round(time.Second))
	}
	if now.Spent.Calls > 0 {
		status += fmt.Sprintf(", %d tokens, %s", now.Spent.InputTokens+now.Spent.OutputTokens, report.Spend(now.Spent))
	}
	return status
}
