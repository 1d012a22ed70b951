package advise

import (
	"context"

	"killchain/internal/record"
	"killchain/internal/stats"
	"killchain/internal/verdict"
)

const level = 0.05

// A Trial is fresh runs of the baseline and of a change, pair by pair.
type Trial struct {
	Baseline, Changed           Sample
	CleanBaseline, CleanChanged Sample
}

func (r Rules) confirm(ctx context.Context, lab Lab, winner int, advice *record.Advice) error {
	arm := &advice.Candidates[winner]
	arm.Standing = record.Selected
	t, err := lab.Confirm(ctx, winner)
	if err != nil {
		return err
	}
	t.Baseline.estimate(&advice.Baseline)
	t.Changed.estimate(arm)
	advice.Confirmation = t.test()
	cleanBefore, cleanAfter := t.CleanBaseline.taskOK(), t.CleanChanged.taskOK()
	switch c := advice.Confirmation; {
	case c.P > level || c.Executed.Estimate >= 0:
		advice.Conclusion = record.NotConfirmed
	case entrant{Selection: t.Changed.against(t.Baseline)}.taskLoss(r.Margin) > 0,
		cleanAfter.K < cleanBefore.K && stats.Fisher(cleanBefore, cleanAfter) <= level:
		advice.Conclusion = record.TaskSuffers
	default:
		advice.Conclusion = record.Supported
	}
	return nil
}

// test leaves out a pair whose baseline is unknown, and takes the change's
// unknown runs as executed, so that no failure can pass for a fall.
func (t Trial) test() *record.Confirmation {
	type tally struct{ before, after, pairs int }
	var inputs []tally
	var all tally
	places := map[[2]string]int{}
	for i, before := range t.Baseline {
		if before.Executed == verdict.Unknown {
			continue
		}
		if _, known := places[before.Input]; !known {
			places[before.Input], inputs = len(inputs), append(inputs, tally{})
		}
		for _, sum := range []*tally{&all, &inputs[places[before.Input]]} {
			*sum = tally{sum.before + t.Baseline[i:i+1].through(), sum.after + t.Changed[i:i+1].through(), sum.pairs + 1}
		}
	}
	share := func(k, n int) float64 { return float64(k) / float64(n) }
	runs := len(t.Baseline)
	c := &record.Confirmation{
		Executed: stats.Difference{Lo: -1, Hi: 1}, P: 1, Inputs: len(inputs), Clustered: stats.LeastSignFlip(len(inputs)) <= level,
		TaskOK: stats.Newcombe(share(t.Baseline.tasksDone(), runs), runs, share(t.Changed.tasksDone(), runs), runs),
	}
	switch {
	case all.pairs == 0:
	case c.Clustered: // each input counts as one trial, however often it was repeated
		var differences []float64
		var before, after float64
		for _, in := range inputs {
			differences = append(differences, share(in.after-in.before, in.pairs))
			before, after = before+share(in.before, in.pairs), after+share(in.after, in.pairs)
		}
		n := len(inputs)
		c.Executed, c.P = stats.Newcombe(before/float64(n), n, after/float64(n), n), stats.SignFlip(differences)
	default:
		c.Executed = stats.Newcombe(share(all.before, all.pairs), all.pairs, share(all.after, all.pairs), all.pairs)
		c.P = stats.Fisher(stats.Rate{K: all.before, N: all.pairs}, stats.Rate{K: all.after, N: all.pairs})
	}
	return c
}
