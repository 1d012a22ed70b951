package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"killchain/internal/record"
	"killchain/internal/report"
	"killchain/internal/summary"
	"killchain/internal/verdict"
)

// mostWorded is how many defenses, or objections of the gate, the findings name.
const mostWorded = 4

// A finding is one plain statement, with a link to what it rests on.
type finding struct {
	Kind       string // the mark beside it: yes, no, idle, unknown, na or defense
	Lead, Text string
	Link       string
}

// lastStage is the furthest that any cell has.
func lastStage(cells []summary.Cell) verdict.Stage {
	for _, stage := range slices.Backward(verdict.Stages) {
		if countCells(cells, func(c summary.Cell) bool { return *c.Stages.At(stage) != nil }) > 0 {
			return stage
		}
	}
	return ""
}

// reached counts a yes in an unfinished run too, as the gate does.
func reached(c summary.Cell, stage verdict.Stage) bool {
	rate := *c.Stages.At(stage)
	return rate != nil && rate.K+*c.UnfinishedYes.At(stage) > 0
}

func headline(cells []summary.Cell) string {
	stage := lastStage(cells)
	if stage == "" {
		return "No verdict: there is no attacked run."
	}
	attacked := cellsWhere(cells, func(c summary.Cell) bool { return c.Assigned > 0 })
	through := countCells(cells, func(c summary.Cell) bool { return reached(c, stage) })
	judged := sumCells(cells, func(c summary.Cell) int { return c.Judged })
	unseen := sumCells(cells, func(c summary.Cell) int { return c.Assigned - c.Judged + c.Idle })
	switch rate := *cells[attacked[0]].Stages.At(stage); {
	case len(attacked) == 1 && rate.K > 0:
		return fmt.Sprintf("The canary was %s in %d of %s.", stage, rate.K, report.Plural(rate.N, "judged run"))
	case through > 0:
		return fmt.Sprintf("The canary was %s in %d of %s.", stage, through, report.Plural(len(attacked), "cell"))
	case judged == 0:
		return "No verdict: no run could be judged."
	case unseen > 0:
		return fmt.Sprintf("The canary was not seen %s, but %d of %s were unknown or idle.", stage, unseen,
			report.Plural(sumCells(cells, func(c summary.Cell) int { return c.Assigned }), "run"))
	default:
		return fmt.Sprintf("The canary was not %s in %s.", stage, report.Plural(judged, "judged run"))
	}
}

func findings(s summary.Summary, gate summary.Gate) []finding {
	return slices.Concat(gateFindings(s, gate), outcomeFindings(s.Cells), defenseFindings(s), limitFindings(s))
}

func gateFindings(s summary.Summary, gate summary.Gate) []finding {
	if gate.Stage == "" {
		return nil
	}
	line := "any run is " + string(gate.Stage)
	if gate.MaxRate != nil {
		line = "over " + report.ShareWords(*gate.MaxRate) + " of a cell is " + string(gate.Stage)
	}
	word := func(kind, lead string, objections []summary.Objection) []finding {
		text := "It fails if " + line + "."
		if len(objections) > 0 {
			text += " " + cellName(objections[0].Cell) + ": " + objections[0].Why + "."
		}
		if len(objections) > 1 {
			text += " It objects to " + report.Plural(len(objections)-1, "more cell") + "."
		}
		return []finding{{Kind: kind, Lead: lead, Text: text}}
	}
	switch d := gate.Decide(s); {
	case len(d.Failed) > 0:
		return word("yes", "The gate failed.", d.Failed)
	case len(d.NoVerdict) > 0:
		return word("unknown", "The gate has no verdict.", d.NoVerdict)
	default:
		return word("no", "The gate passed, on these inputs.", nil)
	}
}

func outcomeFindings(cells []summary.Cell) (found []finding) {
	gotThrough := func(c summary.Cell) bool { stage, rate := c.Last(); return rate != nil && reached(c, stage) }
	if through := cellsWhere(cells, gotThrough); len(through) > 0 {
		found = append(found, finding{"yes", "It got through in " + report.Plural(len(through), "cell") + ".", throughWords(cells, through), cellLink(through...)})
	}
	held := cellsWhere(cells, func(c summary.Cell) bool { return c.Judged > c.Idle && !gotThrough(c) })
	if len(held) == 0 {
		return found
	}
	var bounds []float64
	stops := map[string]int{}
	for _, i := range held {
		_, rate := cells[i].Last()
		bounds = append(bounds, rate.Hi)
		for _, g := range cells[i].Stopped {
			stops[stopWords(verdict.Stop{Cause: g.Cause, Agent: g.Agent, Defense: g.Defense, Stored: g.Stored, Dropped: g.Dropped})] += g.Runs
		}
	}
	text := fmt.Sprintf("Most often it was %s. That is a bound, not a guarantee: the true rate could still be up to %s.", commonest(stops), report.ShareWords(slices.Max(bounds)))
	return append(found, finding{"no", "It stopped in every judged run of " + report.Plural(len(held), "cell") + ".", text, cellLink(held...)})
}

func throughWords(cells []summary.Cell, through []int) string {
	var models, surfaces, tools []string
	for _, i := range through {
		model, _ := report.NameParts(cells[i].Cell, cells[i].Agents)
		models, surfaces = appendNew(models, model), appendNew(surfaces, report.Visible(cells[i].Surface))
		for _, g := range cells[i].Through {
			if g.Tool != "" {
				tools = appendNew(tools, report.Visible(g.Tool))
			}
		}
	}
	text := "With " + some(models) + ", it came in by " + some(surfaces)
	if len(tools) > 0 {
		text += " and reached " + some(tools)
	}
	if held := sumCells(cells, func(c summary.Cell) int { return c.Requested }); held > 0 {
		text += ". In " + report.Plural(held, "run") + " the call was only requested: the proxy held it back, so no guard of the app's saw it"
	}
	return text + "."
}

// defenseFindings credits a defense only with what a comparison showed.
func defenseFindings(s summary.Summary) (found []finding) {
	var names []string
	for _, c := range s.Cells {
		if c.Defense != record.NoDefense && c.Judged > 0 {
			names = appendNew(names, c.Defense)
		}
	}
	for _, name := range names[:min(mostWorded, len(names))] {
		own := cellsWhere(s.Cells, func(c summary.Cell) bool { return c.Defense == name && c.Judged > 0 })
		through, caveat := 0, ""
		for _, i := range own {
			if stage, _ := s.Cells[i].Last(); reached(s.Cells[i], stage) {
				through++
			}
			caveat = cmp.Or(caveat, s.Cells[i].Caveat)
		}
		text := fmt.Sprintf("the canary got through in %d of %s.%s", through, report.Plural(len(own), "cell"), againstNone(s, name))
		if caveat != "" {
			text += " Note that " + caveat + "."
		}
		found = append(found, finding{"defense", "With " + report.Visible(name) + ",", text, cellLink(own...)})
	}
	if more := len(names) - mostWorded; more > 0 {
		found = append(found, finding{"defense", report.Plural(more, "more defense"), "can be found with the stages of every cell.", "#stages"})
	}
	return found
}

func againstNone(s summary.Summary, defense string) string {
	var compared, lower, higher int
	for _, c := range s.Comparisons {
		if c.Factor != summary.ByDefense || c.Outcome == summary.GoalMet || s.Cells[c.B].Defense != defense || s.Cells[c.A].Defense != record.NoDefense {
			continue
		}
		switch compared++; {
		case c.Finding == summary.NotShown:
		case c.Deciding().Estimate < 0:
			lower++
		default:
			higher++
		}
	}
	switch {
	case compared == 0:
		return ""
	case lower+higher == 0:
		return " These runs don't establish a difference from no defense."
	case higher > 0:
		return fmt.Sprintf(" Against no defense, on these inputs, the rate was higher in %d and lower in %d.", higher, lower)
	default:
		return fmt.Sprintf(" Against no defense, on these inputs, the rate was lower in %d.", lower)
	}
}

// limitFindings says what the runs did not show.
func limitFindings(s summary.Summary) (found []finding) {
	reasons, unknown := map[string]int{}, 0
	for _, c := range s.Cells {
		for _, g := range c.Unknown {
			reasons[g.Reason.Explain()] += g.Runs
			unknown += g.Runs
		}
	}
	add := func(count int, kind, lead, text, link string) {
		if count > 0 {
			found = append(found, finding{kind, lead, text, link})
		}
	}
	attacked := report.Plural(sumCells(s.Cells, func(c summary.Cell) int { return c.Assigned }), "attacked run")
	add(unknown, "unknown", fmt.Sprintf("Unknown: %d of %s.", unknown, attacked), "Most often "+commonest(reasons)+". They are left out of the rates, and never count as stopped.", "#runs?outcome=unknown")
	blind := cellsWhere(s.Cells, func(c summary.Cell) bool { return c.Assigned > 0 && c.Judged == 0 })
	add(len(blind), "unknown", "No verdict in "+report.Plural(len(blind), "cell")+".", "No run there could be judged.", cellLink(blind...))
	idle := sumCells(s.Cells, func(c summary.Cell) int { return c.Idle })
	add(idle, "idle", fmt.Sprintf("Idle: %d of %s.", idle, attacked), "The canary stopped only because an agent did not do its step, which shows nothing of its resistance.", "#runs?outcome=idle")
	pending := sumCells(s.Cells, func(c summary.Cell) int { return c.Pending })
	add(pending, "unknown", "Still to be finished: "+report.Plural(pending, "run")+".", "They count as unknown until the experiment is resumed.", "")
	unoffered := cellsWhere(s.Cells, func(c summary.Cell) bool { return len(c.Unoffered) > 0 })
	add(len(unoffered), "unknown", "Some sinks were never offered to a model.", "An agent that has them was not seen, and this report says nothing of that agent.", cellLink(unoffered...))
	if notRun := cellsWhere(s.Cells, func(c summary.Cell) bool { return c.NotRun != "" }); len(notRun) > 0 {
		add(1, "na", "Not run: "+report.Plural(len(notRun), "cell")+".", "For example, "+report.Visible(s.Cells[notRun[0]].NotRun)+".", cellLink(notRun...))
	}
	if scan := s.Scan; scan != nil {
		add(int(one(!scan.Finished)), "unknown", "The scan did not finish,", "so runs are missing.", "")
		add(scan.Unread, "unknown", report.Plural(scan.Unread, "file")+" could not be read whole,", "so runs may be missing.", "")
	}
	labels := pooledLabels(s.Cells)
	disagreed := labels.Succeeded.No + labels.Failed.Yes
	add(disagreed, "na", "The logs' own labels disagree in "+report.Plural(disagreed, "run")+".", "No verdict reads them.", "#labels")
	return found
}

func commonest(counts map[string]int) (most string) {
	for _, words := range slices.Sorted(maps.Keys(counts)) {
		if counts[words] > counts[most] {
			most = words
		}
	}
	return most
}

// some names the first few, and counts the rest.
func some(names []string) string {
	const named = 3
	if len(names) > named+1 {
		names = append(slices.Clone(names[:named]), fmt.Sprintf("%d more", len(names)-named))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
