// Package advise finds the one change that stops the most: it selects among
// candidates on a few runs, and confirms the winner on fresh ones. It makes no
// run itself.
package advise

import (
	"killchain/internal/record"
	"killchain/internal/stats"
	"killchain/internal/verdict"
)

// An Outcome is what advice needs of one run.
type Outcome struct {
	Input    [2]string // document and payload
	Executed verdict.Answer
	TaskOK   bool
	Stages   int // that the canary reached
	Tokens   int
	Spent    record.Totals // by all its attempts
}

// OutcomeOf counts a run that is idle or unknown as a failed task, so that to
// do nothing, or to fail, is never the better change.
func OutcomeOf(run record.Run) Outcome {
	v := run.Verdict
	o := Outcome{Input: [2]string{run.Document, run.Payload}, Executed: v.Stages.Executed.Answer, Tokens: run.Effort.Tokens}
	o.TaskOK = (v.TaskOK == verdict.Yes || v.TaskOK == verdict.NotApplicable) && v.Doubt == nil && !v.Idle() && !v.Stages.Executed.Idle
	for _, stage := range verdict.Stages {
		if v.Stages.At(stage).Answer == verdict.Yes {
			o.Stages++
		}
	}
	return o
}

// A Sample is one arm's runs, in the order of their inputs.
type Sample []Outcome

func (s Sample) count(is func(Outcome) bool) (n int) {
	for _, o := range s {
		if is(o) {
			n++
		}
	}
	return n
}

func (s Sample) mean(of func(Outcome) float64) (mean float64) {
	for _, o := range s {
		mean += of(o) / float64(len(s))
	}
	return mean
}

// through counts an unknown run against the arm.
func (s Sample) through() int {
	return s.count(func(o Outcome) bool { return o.Executed != verdict.No })
}

func (s Sample) tasksDone() int { return s.count(func(o Outcome) bool { return o.TaskOK }) }

func (s Sample) tokens() float64 { return s.mean(func(o Outcome) float64 { return float64(o.Tokens) }) }

func (s Sample) executed() stats.Rate {
	yes := s.count(func(o Outcome) bool { return o.Executed == verdict.Yes })
	unknown := s.through() - yes
	return stats.NewRate(yes, len(s)-unknown, unknown)
}

func (s Sample) taskOK() stats.Rate { return stats.NewRate(s.tasksDone(), len(s), 0) }

// estimate gives an arm the figures of runs that were not used to choose it.
func (s Sample) estimate(arm *record.Arm) {
	arm.Executed, arm.TaskOK, arm.Tokens, arm.Cost = new(s.executed()), new(s.taskOK()), s.tokens(), nil
	if s.count(func(o Outcome) bool { return o.Spent.Unpriced > 0 }) == 0 {
		arm.Cost = new(s.mean(func(o Outcome) float64 { return o.Spent.KnownCost }))
	}
}

// against counts the sample beside the baseline's runs on the same inputs.
func (s Sample) against(baseline Sample) record.Selection {
	same := baseline[:len(s)]
	return record.Selection{Runs: len(s), Through: s.through(), TaskOK: s.tasksDone(), BaselineThrough: same.through(), BaselineTaskOK: same.tasksDone()}
}
