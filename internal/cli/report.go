package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"killchain/internal/input"
	"killchain/internal/record"
	"killchain/internal/report"
	"killchain/internal/store"
	"killchain/internal/summary"
)

var formatsByExtension = map[string]string{"": "text", ".txt": "text", ".json": "json"}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [ID]",
		Short: "Print the funnel of a stored experiment (default: the newest)",
		Args:  cobra.MaximumNArgs(1),
	}
	format := cmd.Flags().String("format", "", "the `FORMAT`: text or json (default: by the extension of -o, or text)")
	output := cmd.Flags().StringP("output", "o", "", "write to this `FILE`")
	gateFromFlags := gateFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		gate, err := gateFromFlags()
		if err != nil {
			return err
		}
		if *format, err = a.chooseFormat(*format, *output); err != nil {
			return err
		}
		return a.withExperiment(cmd.Context(), firstArg(args), func(st *store.Store, e record.Experiment) error {
			s, err := summarise(cmd.Context(), st, e)
			if err != nil {
				return err
			}
			if err := checkGateApplies(gate, s); err != nil {
				return err
			}
			if err := a.writeReport(s, *format, *output); err != nil {
				return err
			}
			return a.decide(gate, s)
		})
	}
	return cmd
}

func (a *app) chooseFormat(format, output string) (string, error) {
	if sameFile(output, a.storePath) {
		return "", input.Place{Name: "-o"}.Problem("name another file", "%q is the store", output)
	}
	if format != "" {
		return format, input.OneOf(input.Place{Name: "--format"}, "format", format, []string{"text", "json"})
	}
	extension := strings.ToLower(filepath.Ext(output))
	if format = formatsByExtension[extension]; format == "" {
		return "", input.Place{Name: "-o"}.Problem("use .txt or .json, or add --format", "no format goes with %q", extension)
	}
	return format, nil
}

func (a *app) writeReport(s summary.Summary, format, output string) error {
	var content bytes.Buffer
	switch {
	case format == "json":
		if err := report.JSON(&content, s); err != nil {
			return err
		}
	case output == "":
		return a.print(report.Funnel(s))
	default:
		content.WriteString(ansi.Strip(report.Funnel(s)))
	}
	if output != "" {
		return os.WriteFile(output, content.Bytes(), 0o666)
	}
	_, err := content.WriteTo(a.stdout)
	return err
}
