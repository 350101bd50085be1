package cli

import (
	"errors"
	"io"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

// taskStreams is where the output of a task, or of a command within one, is printed.
type taskStreams struct {
	stdout, stderr io.Writer
	flush          func() error
}

func linesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print each line as a line of JSON, with its Stream and Text")
}

func (a *app) taskStreams(asJSON bool) taskStreams {
	if !asJSON {
		return taskStreams{a.out.Verbatim(), a.err.Verbatim(), func() error { return nil }}
	}
	stdout, stderr := a.out.Lines(api.FSLogNameStdout), a.out.Lines(api.FSLogNameStderr)
	return taskStreams{stdout, stderr, func() error { return errors.Join(stdout.Flush(), stderr.Flush()) }}
}
