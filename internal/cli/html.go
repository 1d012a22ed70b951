package cli

import (
	"context"
	"errors"
	"io"
)

func writeHTML(_ context.Context, _ io.Writer, _ reportJob) error {
	return errors.New("the HTML report is not available yet")
}
