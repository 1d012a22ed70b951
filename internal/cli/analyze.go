package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) analyzeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "analyze [ID]",
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return errors.ErrUnsupported },
	}
}
