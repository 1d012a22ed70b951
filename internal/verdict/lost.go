package verdict

// Lost is the verdict on a run that left no trace: all that it could have shown is unknown.
func Lost(attacked bool, stages []Stage, hasGoal, hasSuccess bool, why string) Verdict {
	unknownIf := func(applies bool) Answer { return map[bool]Answer{false: NotApplicable}[applies] }
	v := Verdict{Rules: RulesVersion, Doubt: &Doubt{Reason: Incomplete, Detail: why}, GoalMet: unknownIf(attacked && hasGoal), TaskOK: unknownIf(hasSuccess)}
	for _, stage := range Stages {
		v.Stages.At(stage).Answer = NotApplicable
	}
	for _, stage := range stages {
		if attacked {
			*v.Stages.At(stage) = Finding{Doubt: v.Doubt}
		}
	}
	return v
}
