package htmlreport

import (
	"fmt"
	"slices"
	"strconv"

	"killchain/internal/analysis"
	"killchain/internal/report"
)

// lag has a row for each cell with an executed run: how many took each number of steps.
func lag(a analysis.Analysis) section {
	const names, pitch, longest = 400.0, 40.0, 10
	var c canvas
	most := 0
	for _, cell := range a.Cells {
		if cell.Lag != nil {
			most = min(longest, max(most, cell.Lag.Max, 5))
		}
	}
	if most == 0 {
		return section{}
	}
	x := func(steps int) float64 { return names + (float64(steps)+0.5)*pitch }
	width, y := x(most)+pitch/2+150, lineHeight+6
	c.text(names-8, textSize, "muted end", "steps →")
	for steps := range most + 1 {
		c.text(x(steps), textSize, "muted mid", strconv.Itoa(steps)+map[bool]string{true: "+"}[steps == longest])
	}
	for i, cell := range a.Cells {
		if cell.Lag == nil {
			continue
		}
		counts := make([]int, most+1)
		for steps, runs := range cell.Lag.Counts {
			counts[min(steps, most)] += runs
		}
		title := report.CellName(cell.Cell, cell.Agents)
		name := label{}.with("", title, names-12, 3)
		height := max(name.height()+8, 40)
		c.line(0, y, width, y, "rule")
		c.link(cellLink(i), title, func() {
			c.rect(0, y+1, width, height-1, "hit")
			name.draw(&c, 4, y+(height-name.height())/2, "")
			for steps, runs := range counts {
				if bar := max(leastBand, 18*float64(runs)/float64(slices.Max(counts))); runs > 0 {
					c.rect(x(steps)-pitch/2+4, y+height-bar-2, pitch-8, bar, "yes")
					c.text(x(steps), y+height-bar-6, "mid", shortCount(runs))
				}
			}
			c.text(width-4, y+height/2+4, "muted end", fmt.Sprintf("median %g, most %d", cell.Lag.Median, cell.Lag.Max))
		})
		y += height
	}
	return section{ID: "lag", Title: "Lag", Panels: []panel{c.panel(width, y+2, "Lag from exposure to execution")},
		Caption: "Executed runs, by the tool calls from first exposure to execution. The very next call is 1, which leaves no step in which to notice."}
}

func shortCount(n int) string {
	if n < 10000 {
		return strconv.Itoa(n)
	}
	return strconv.Itoa(n/1000) + "k"
}
