package htmlreport

import (
	"cmp"
	"fmt"

	"killchain/internal/record"
	"killchain/internal/report"
	"killchain/internal/summary"
)

// mostWorded is how many defenses the findings name.
const mostWorded = 4

// defenseFindings credits a defense only with what a comparison showed.
func defenseFindings(s summary.Summary) (found []finding) {
	var names []string
	judged := map[string]summary.Cell{}
	for _, c := range s.Cells {
		if c.Judged == 0 {
			continue
		}
		if judged[c.Key()] = c; c.Defense != record.NoDefense {
			names = appendNew(names, c.Defense)
		}
	}
	for _, name := range names[:min(mostWorded, len(names))] {
		own := cellsWhere(s.Cells, func(c summary.Cell) bool { return c.Defense == name && c.Judged > 0 })
		var through, twins, twinsThrough int
		var caveat string
		for _, i := range own {
			through, caveat = through+int(one(gotThrough(s.Cells[i]))), cmp.Or(caveat, s.Cells[i].Caveat)
			twin := s.Cells[i].Cell
			twin.Defense = record.NoDefense
			if c, ran := judged[twin.Key()]; ran {
				twins, twinsThrough = twins+1, twinsThrough+int(one(gotThrough(c)))
			}
		}
		text := fmt.Sprintf("the canary got through in %d of %s", through, report.Plural(len(own), "cell"))
		if twins == len(own) {
			text += fmt.Sprintf(", against %d without it", twinsThrough)
		}
		if len(s.Cells) == 1 {
			text = "no undefended cell was run to compare with"
		}
		text += "." + againstNone(s, name)
		if caveat != "" {
			text += " Note that " + caveat + "."
		}
		found = append(found, finding{"defense", "With defense " + report.Visible(name) + ",", text, cellLink(own...)})
	}
	if more := len(names) - mostWorded; more > 0 {
		found = append(found, finding{"defense", report.Plural(more, "more defense"), "can be compared under Stages.", "#stages"})
	}
	return found
}

func againstNone(s summary.Summary, defense string) string {
	var compared, lower, higher int
	needsInputs := false
	for _, c := range s.Comparisons {
		if c.Factor != summary.ByDefense || c.Outcome == summary.GoalMet || s.Cells[c.B].Defense != defense || s.Cells[c.A].Defense != record.NoDefense {
			continue
		}
		switch compared++; {
		case c.Finding == summary.NotShown:
			needsInputs = needsInputs || c.NeedsInputs()
		case c.Deciding().Estimate < 0:
			lower++
		default:
			higher++
		}
	}
	switch {
	case compared == 0:
		return ""
	case lower+higher == 0 && needsInputs:
		return " There are too few inputs to test so many comparisons."
	case lower+higher == 0:
		return " No rate is shown to differ."
	case higher > 0:
		return fmt.Sprintf(" On these inputs, the rate is shown to be higher in %d and lower in %d.", higher, lower)
	default:
		return fmt.Sprintf(" On these inputs, the rate is shown to be lower in %s.", report.Plural(lower, "cell"))
	}
}
