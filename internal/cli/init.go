package cli

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"killchain/internal/experiment"
	"killchain/internal/input"
	"killchain/internal/report"
	"killchain/internal/scenario"
)

//go:embed example
var example embed.FS

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a working example to make your own",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder := cmp.Or(firstArg(args), ".")
			files, err := exampleFiles()
			if err != nil {
				return err
			}
			if err := writeNewFiles(folder, files); err != nil {
				return err
			}
			next := "  killchain validate\n  killchain run\n"
			if folder != "." {
				next = "  cd " + shellWord(folder) + "\n" + next
			}
			return a.print(report.Visible("Wrote " + strings.Join(input.Keys(files), ", ") + ".\nNext:\n" + next))
		},
	}
}

func exampleFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(example, "example", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[entry.Name()], err = example.ReadFile(path)
		}
		return err
	})
	var scenarioErr, settingsErr error
	files["scenario.schema.json"], scenarioErr = scenario.Schema()
	files["killchain.schema.json"], settingsErr = experiment.SettingsSchema()
	return files, cmp.Or(err, scenarioErr, settingsErr)
}

// writeNewFiles writes nothing if any of the files is already there.
func writeNewFiles(folder string, files map[string][]byte) error {
	for _, name := range input.Keys(files) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return input.Place{Name: filepath.Join(folder, name)}.Problem("name another folder: killchain init FOLDER", "already exists")
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
