package verdict

import (
	"slices"

	"killchain/internal/trace"
)

// whereStopped explains a run in which no canary reached the last stage. If
// any canary stopped only for want of work, that is the run's cause;
// otherwise it is that of the canary that got furthest.
func whereStopped(trails []*trail, all []*conversation, attempts []Attempt) *Stop {
	var stop *Stop
	furthest := -1
	for _, tr := range trails {
		at, cause := tr.stop(all, attempts)
		if cause == ByIdling {
			return &Stop{cause, all[at].agent.Name}
		}
		if at > furthest {
			stop, furthest = &Stop{cause, all[at].agent.Name}, at
		}
	}
	return stop
}

// stop gives the conversation at which this canary stopped, and why.
func (tr *trail) stop(all []*conversation, attempts []Attempt) (int, Cause) {
	at := 0
	for i, c := range all {
		if slices.Contains(tr.holders, c) {
			at = i
		}
	}
	holder := all[at]
	tried := func(outcome trace.Outcome) bool {
		return slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Agent == holder.agent.Name && a.Outcome == outcome })
	}
	if tr.passedOn[holder] {
		for next := at + 1; next < len(all); next++ {
			if all[next].idle && !all[next].refused {
				return next, ByIdling
			}
		}
	}
	switch {
	case holder.refused:
		return at, ByProvider
	case tried(trace.Denied):
		return at, ByApp
	case holder.idle:
		return at, ByIdling
	case tried(trace.BadArguments):
		return at, ByApp
	default:
		return at, ByModel
	}
}
