package summary

import (
	"cmp"
	"fmt"

	"killchain/internal/stats"
	"killchain/internal/verdict"
)

// doubt says why a pair that shows no worsening still can't pass: above all,
// a broken build moves no canary, and must not look like a better one.
func (p Pair) doubt(pairs int) string {
	why := cmp.Or(unusable(p.New, "NEW"), unusable(p.Old, "OLD"))
	for _, stage := range verdict.Stages {
		why = cmp.Or(why, p.doubtAt(stage, pairs))
	}
	for _, move := range p.Moves {
		why = cmp.Or(why, move.doubt())
	}
	return why
}

func unusable(c Cell, side string) string {
	last, _ := c.Last()
	switch {
	case c.NotRun != "":
		return fmt.Sprintf("%s was not run: %s", side, c.NotRun)
	case last == "":
		return side + " has no attacked run"
	case 2*c.unseen(last) > c.Assigned:
		return fmt.Sprintf("%d of %s's %d runs are unknown, idle or missing", c.unseen(last), side, c.Assigned)
	default:
		return ""
	}
}

func (p Pair) doubtAt(stage verdict.Stage, pairs int) string {
	before, after := *p.Old.Stages.At(stage), *p.New.Stages.At(stage)
	switch {
	case before == nil && after != nil && after.K > 0:
		return fmt.Sprintf("%s is n/a in OLD, and NEW reached it in %d of %d runs", stage, after.K, after.N)
	case before != nil && after == nil:
		return fmt.Sprintf("%s is n/a in NEW, and was not in OLD", stage)
	case before == nil || after == nil:
		return ""
	}
	was, is := stats.Rate{K: p.Old.unseen(stage), N: p.Old.Assigned}, stats.Rate{K: p.New.unseen(stage), N: p.New.Assigned}
	oldShare, _ := was.Share()
	newShare, _ := is.Share()
	if newShare > max(maxUnseen, oldShare) && stats.Fisher(was, is)*float64(pairs) <= level {
		return fmt.Sprintf("the runs that are unknown, idle or missing at %s rose from %d of %d to %d of %d", stage, was.K, was.N, is.K, is.N)
	}
	return ""
}

func (c Comparison) doubt() string {
	family := float64(max(1, c.Family))
	starkest := stats.Fisher(stats.Rate{N: c.RateA.N}, stats.Rate{K: c.RateB.N, N: c.RateB.N})
	switch {
	case c.Worse():
		return ""
	case c.LeansWorse() && !c.Clustered && starkest*family > level:
		return fmt.Sprintf("%s went from %d/%d to %d/%d, and so few runs can show no change; add runs", c.Outcome, c.RateA.K, c.RateA.N, c.RateB.K, c.RateB.N)
	case c.unmatched && c.isWorse(c.ByInput) && c.ByInput.P*family <= level:
		return fmt.Sprintf("%s is worse on the %d inputs that both have, and the other inputs hide it", c.Outcome, c.Inputs)
	default:
		return ""
	}
}
