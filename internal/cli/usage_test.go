package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"github.com/spf13/cobra"
)

func TestDoubleDashes(t *testing.T) {
	for given, want := range map[string]string{
		"job run -detach --output -":      "job run --detach --output -",
		"run -var -x=1 -check-index=3 f":  "run --var -x=1 --check-index=3 f",
		"alloc logs -f -n 5 -h":           "alloc logs --f --n 5 -h",
		"stop -purge -- -odd":             "stop --purge -- -odd",
		"agent -dev -node -server -dc -a": "agent --dev --node -server --dc -a",
	} {
		must.Eq(t, strings.Fields(want), doubleDashes(new(app).root(), strings.Fields(given)))
	}
}

func TestEachCommandHasExamplesThatParse(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		must.NotEq(t, "", cmd.Example, must.Sprint(cmd.CommandPath()))
		for example := range strings.Lines(cmd.Example) {
			root := new(app).root()
			found, args, err := root.Find(doubleDashes(root, strings.Fields(example)[1:]))
			must.NoError(t, err)
			must.False(t, found.HasSubCommands(), must.Sprint(example))
			must.NoError(t, found.ParseFlags(args), must.Sprint(example))
			must.NoError(t, found.ValidateArgs(found.Flags().Args()), must.Sprint(example))
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(app).root())
}

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	reader, closed := io.Pipe()
	must.NoError(t, reader.Close())
	var stderr strings.Builder
	must.Eq(t, 1, Run(t.Context(), Process{Args: []string{"version"}, Stdout: closed, Stderr: &stderr}))
	must.StrContains(t, stderr.String(), "closed pipe")
}
