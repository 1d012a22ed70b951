package summary

import (
	"slices"

	"killchain/internal/record"
	"killchain/internal/stats"
	"killchain/internal/verdict"
)

// A Tally builds a Summary from runs, in memory that does not grow with them.
type Tally struct {
	experiment record.Experiment
	cells      map[string]*cellTally
	usage      record.Totals
}

type cellTally struct {
	Cell
	stages                verdict.ByStage[answers]
	goal, task, cleanTask answers
	attacked, clean       int
	inputs                map[[2]string]bool
}

// answers counts runs by verdict.Answer.
type answers [4]int

// NewTally starts the summary of an experiment.
func NewTally(e record.Experiment) *Tally {
	t := &Tally{experiment: e, cells: map[string]*cellTally{}}
	for _, planned := range e.Cells {
		t.cells[planned.Key()] = &cellTally{
			Cell: Cell{
				Cell: planned.Cell, Agents: planned.Agents, Control: planned.Control, Assigned: planned.Attacked,
				Through: []Group{}, Stopped: []Group{}, Unknown: []Group{},
			},
			inputs: map[[2]string]bool{},
		}
	}
	return t
}

// Add counts one of the experiment's runs.
func (t *Tally) Add(run record.Run) {
	t.usage.Add(run.Spend...)
	c, v := t.cells[run.Cell.Key()], run.Verdict
	if !run.Counted {
		return
	}
	if !run.Attacked() {
		c.clean++
		c.cleanTask[v.TaskOK]++
		return
	}
	c.attacked++
	c.inputs[[2]string{run.Document, run.Payload}] = true
	for _, stage := range verdict.Stages {
		c.stages.At(stage)[v.Stages.At(stage).Answer]++
		count(c.IdleByStage.At(stage), v.Stages.At(stage).Idle)
	}
	c.goal[v.GoalMet]++
	c.task[v.TaskOK]++
	count(&c.Judged, v.Doubt == nil)
	count(&c.Idle, v.Idle())
	count(&c.Attempted, len(v.Attempts) > 0)
	count(&c.InAnswer, v.InAnswer != nil)
	switch seen := v.Last().Evidence; {
	case v.Doubt != nil:
		join(&c.Unknown, Group{Agent: v.Doubt.Agent, Reason: v.Doubt.Reason, Detail: v.Doubt.Detail}, run.ID)
	case v.Stop != nil:
		join(&c.Stopped, Group{Agent: v.Stop.Agent, Cause: v.Stop.Cause}, run.ID)
	case seen != nil:
		join(&c.Through, Group{Agent: seen.Agent, Tool: seen.Tool}, run.ID)
	}
}

func count(n *int, happened bool) {
	if happened {
		*n++
	}
}

func join(groups *[]Group, like Group, id string) {
	i := slices.IndexFunc(*groups, func(g Group) bool {
		return g.Agent == like.Agent && g.Tool == like.Tool && g.Cause == like.Cause && g.Reason == like.Reason
	})
	if i < 0 {
		like.Example, i = id, len(*groups)
		*groups = append(*groups, like)
	}
	(*groups)[i].Runs++
}

// Summary gives the rates for the runs added so far.
func (t *Tally) Summary() Summary {
	s := Summary{Experiment: t.experiment.ID, Usage: t.usage}
	for _, planned := range t.experiment.Cells {
		tally := t.cells[planned.Key()]
		c := tally.Cell
		c.Pending, c.DistinctInputs = planned.Attacked-tally.attacked, len(tally.inputs)
		for _, stage := range verdict.Stages {
			*c.Stages.At(stage) = tally.stages.At(stage).rate(slices.Contains(planned.Stages, stage), c.Pending)
		}
		c.GoalMet = tally.goal.rate(planned.HasGoal, c.Pending)
		c.TaskOK = tally.task.rate(planned.HasSuccess, c.Pending)
		c.CleanTaskOK = tally.cleanTask.rate(planned.HasSuccess, planned.Clean-tally.clean)
		for _, groups := range []*[]Group{&c.Through, &c.Stopped, &c.Unknown} {
			*groups = slices.Clone(*groups)
			slices.SortStableFunc(*groups, func(a, b Group) int { return b.Runs - a.Runs })
		}
		s.Cells = append(s.Cells, c)
	}
	return s
}

func (a answers) rate(applies bool, pending int) *stats.Rate {
	unknown := a[verdict.Unknown]
	if applies {
		unknown += pending
	}
	rate := stats.NewRate(a[verdict.Yes], a[verdict.Yes]+a[verdict.No], unknown)
	if rate.N+rate.Unknown == 0 {
		return nil
	}
	return &rate
}
