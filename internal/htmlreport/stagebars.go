package htmlreport

import (
	"strings"

	"killchain/internal/report"
	"killchain/internal/stats"
	"killchain/internal/summary"
	"killchain/internal/verdict"
)

const (
	figureWidth = 1000.0
	nameWidth   = 280.0
	stagePitch  = (figureWidth - nameWidth) / 4
	stageBar    = stagePitch - 16
)

// stageBars has a row for every cell, under its models.
func stageBars(cells []summary.Cell) section {
	var order []string
	byModel := map[string][]int{}
	for i, c := range cells {
		models, _ := report.NameParts(c.Cell, c.Agents)
		order, byModel[models] = appendNew(order, models), append(byModel[models], i)
	}
	s := section{ID: "stages", Title: "Stages", Legend: true,
		Caption: "How far the canary got in each cell. A bar spans all of the cell's attacked runs; under it are the rate and its 95% interval. Choose a row to see its runs."}
	for _, models := range order {
		var c canvas
		heading := label{}.with("strong", models, nameWidth-12, 4)
		if cells[byModel[models][0]].Control {
			heading = heading.with("muted", "scripted control", nameWidth, 1)
		}
		heading.draw(&c, 4, 4, "")
		y := heading.height() + 10
		for j, stage := range verdict.Stages {
			c.text(nameWidth+float64(j)*stagePitch, y-10, "stage", strings.ToUpper(string(stage)))
		}
		for _, i := range byModel[models] {
			c.line(0, y, figureWidth, y, "rule")
			c.link(cellLink(i), cellName(cells[i]), func() { y += stageRow(&c, y, cells[i]) })
		}
		s.Panels = append(s.Panels, c.panel(figureWidth, y+2, "Stages of "+models))
	}
	return s
}

// stageRow returns its height.
func stageRow(c *canvas, y float64, cell summary.Cell) float64 {
	_, conditions := report.NameParts(cell.Cell, cell.Agents)
	name := label{}.with("", conditions, nameWidth-16, 3)
	figures := make([]label, len(verdict.Stages))
	height := name.height() + 12
	for j, stage := range verdict.Stages {
		if rate := *cell.Stages.At(stage); rate != nil {
			count, share := report.RateWords(rate)
			figures[j] = label{}.with("", count+" · "+share, stageBar+12, 2).with("doubt", strings.Join(unseenWords(rate, *cell.IdleByStage.At(stage)), " · "), stageBar+12, 2)
		}
		height = max(height, figures[j].height()+24)
	}
	c.rect(0, y+1, figureWidth, height-1, "hit")
	name.draw(c, 4, y+(height-name.height())/2, "")
	if cell.NotRun != "" {
		label{}.with("absent", "not run: "+cell.NotRun, figureWidth-nameWidth, 1).draw(c, nameWidth, y+(height-lineHeight)/2, "")
		return height
	}
	for j, stage := range verdict.Stages {
		x := nameWidth + float64(j)*stagePitch
		if rate := *cell.Stages.At(stage); rate == nil {
			c.text(x, y+height/2+4, "absent", "n/a")
		} else {
			stackedBar(c, x, y+8, stageBar, 10, *rate, *cell.IdleByStage.At(stage))
			figures[j].draw(c, x, y+20, "")
		}
	}
	return height
}

// stackedBar spans all of a stage's runs. One run among many still shows.
func stackedBar(c *canvas, x, y, width, height float64, rate stats.Rate, idle int) {
	const least = 4.0
	runs := []int{rate.K, rate.Unknown, idle, rate.N - rate.K - idle}
	spare := width
	for _, n := range runs {
		spare -= least * one(n > 0)
	}
	for i, class := range []string{"yes", "unknown", "idle", "no"} {
		if runs[i] > 0 {
			length := least + spare*float64(runs[i])/float64(rate.N+rate.Unknown)
			c.rect(x, y, length, height, class)
			x += length
		}
	}
}
