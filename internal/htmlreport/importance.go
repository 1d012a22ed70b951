package htmlreport

import (
	"fmt"

	"killchain/internal/analysis"
	"killchain/internal/report"
)

// leastImportance is the share below which a feature is not drawn.
const leastImportance = 0.01

var heldOut = map[analysis.Scheme]string{
	analysis.ByInput: "a fifth of the inputs", analysis.ByScenario: "a scenario", analysis.ByModel: "a model",
}

// importance never shows the features without how well they predict on what was held out.
func importance(fitted analysis.Classifier) section {
	const names, longest, pitch = 200.0, 260.0, 22.0
	if len(fitted.Importance) == 0 || fitted.Importance[0].Trees < leastImportance {
		return section{}
	}
	var c canvas
	y := 0.0
	for _, each := range fitted.Importance {
		if each.Trees >= leastImportance {
			length := longest * each.Trees / fitted.Importance[0].Trees
			c.text(names-8, y+textSize+2, "end", each.Feature)
			c.rect(names, y+4, length, 12, "dot held")
			c.text(names+length+6, y+textSize+2, "muted", report.ShareWords(each.Trees))
			y += pitch
		}
	}
	scores := table{Title: "AUC on held-out runs, as the mean and range of the folds; 0.5 is chance", Headings: []string{"Held out", "Boosted trees", "Logistic regression"}}
	auc := func(a *analysis.AUC) string { return fmt.Sprintf("%.3f (%.2f–%.2f)", a.Mean, a.Min, a.Max) }
	for _, v := range fitted.Validations {
		if v.Trees == nil {
			scores.add("", heldOut[v.Scheme], "not computed: "+v.NotComputed, "not computed")
		} else {
			scores.add("", heldOut[v.Scheme], auc(v.Trees), auc(v.Logistic))
		}
	}
	caption := fmt.Sprintf("What tells executed runs from the others, for boosted trees fitted to the %s of all cells. It describes finished runs, and is no detector.",
		report.Plural(fitted.Runs, "judged attacked run"))
	if fitted.ControlRuns > 0 {
		caption += fmt.Sprintf(" %d of the runs are of scripted controls: what is learned from those describes the scripts, and no real model.", fitted.ControlRuns)
	}
	return section{ID: "importance", Title: "Feature importance", Caption: caption, Tables: []table{scores},
		Panels: []panel{c.panel(names+longest+50, y, "Feature importance")}}
}
