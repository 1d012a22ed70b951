package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"killchain/internal/experiment"
	"killchain/internal/report"
	"killchain/internal/scenario"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [FILE|NAME]...",
		Short: "Check scenarios, and prove with the controls that they can be solved and attacked",
		Long: "Check scenarios, and prove with the controls that they can be solved and attacked.\n\n" +
			"Give scenario, settings or app files, or built-in names. With none, it checks what run would run.\n" +
			"It calls no model and stores nothing.",
		RunE: func(cmd *cobra.Command, args []string) error {
			var invocations []experiment.Invocation
			for _, name := range args {
				if experiment.IsAppFile(name) {
					invocations = append(invocations, experiment.Invocation{App: name})
				} else if scenario.IsFile(name) && !experiment.IsScenarioFile(name) {
					invocations = append(invocations, experiment.Invocation{File: name})
				} else {
					invocations = append(invocations, experiment.Invocation{Flags: experiment.Settings{Scenario: []string{name}}})
				}
			}
			if len(args) == 0 {
				invocations = append(invocations, experiment.Invocation{}.WithDefaultFile())
			}
			var failed error
			for _, invocation := range invocations {
				proofs, err := experiment.Validate(cmd.Context(), invocation)
				for _, proof := range proofs {
					err = cmp.Or(err, a.print(report.Proof(proof)))
				}
				if err == nil && invocation.App != "" {
					err = a.print(report.Visible(invocation.App + " is well formed. Only killchain probe can show that the program works.\n"))
				}
				if cmd.Context().Err() != nil {
					return interrupted
				}
				if err != nil {
					a.complain(err)
					failed = badInput
				}
			}
			return failed
		},
	}
}
