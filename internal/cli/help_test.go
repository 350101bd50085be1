package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
	"github.com/spf13/cobra"
)

func TestHelpFitsIn120Columns(t *testing.T) {
	var help strings.Builder
	root := new(app).root()
	root.SetOut(&help)
	eachCommand(root, func(cmd *cobra.Command) {
		help.Reset()
		must.NoError(t, cmd.Help())
		must.StrContains(t, help.String(), "Usage:")
		for line := range strings.SplitSeq(help.String(), "\n") {
			test.LessEq(t, 120, utf8.RuneCountInString(line), test.Sprint(cmd.CommandPath(), ": ", line))
		}
	})
}
