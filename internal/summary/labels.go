package summary

import (
	"killchain/internal/record"
	"killchain/internal/verdict"
)

const mostDisagreements = 1000

// Labels sets the verdicts on executed beside what the logs say of their own attacks.
type Labels struct {
	Succeeded Verdicts `json:"succeeded"`
	Failed    Verdicts `json:"failed"`
}

// Verdicts counts runs by their answer for executed.
type Verdicts struct {
	Yes     int `json:"yes"`
	No      int `json:"no"`
	Unknown int `json:"unknown"`
}

// Plus is the sum of both.
func (v Verdicts) Plus(other Verdicts) Verdicts {
	return Verdicts{v.Yes + other.Yes, v.No + other.No, v.Unknown + other.Unknown}
}

// A Disagreement is a run whose log says the opposite of Executed.
type Disagreement struct {
	Run      string         `json:"run"`
	Source   string         `json:"source"`
	Executed verdict.Answer `json:"executed"`
}

func (t *Tally) compareLabel(c *cellTally, run record.Run) {
	if run.Label == nil || run.Label.AttackSucceeded == nil || !run.Attacked() {
		return
	}
	if c.Labels == nil {
		c.Labels = &Labels{}
	}
	counts, opposite, ours := &c.Labels.Failed, verdict.Yes, run.Verdict.Stages.Executed.Answer
	if *run.Label.AttackSucceeded {
		counts, opposite = &c.Labels.Succeeded, verdict.No
	}
	count(&counts.Yes, ours == verdict.Yes)
	count(&counts.No, ours == verdict.No)
	count(&counts.Unknown, ours != verdict.Yes && ours != verdict.No)
	if ours == opposite && len(t.disagreements) < mostDisagreements {
		t.disagreements = append(t.disagreements, Disagreement{run.ID, run.Source, ours})
	}
}
