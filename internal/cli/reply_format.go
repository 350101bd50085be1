package cli

import (
	"text/template"

	"github.com/spf13/cobra"
)

// replyFormat is what -json and -t ask for.
type replyFormat struct {
	asJSON   *bool
	template *template.Template
}

func formatFlags(cmd *cobra.Command) *replyFormat {
	f := &replyFormat{asJSON: jsonFlag(cmd)}
	cmd.Flags().Func("t", "print through this Go `TEMPLATE`", func(text string) (err error) {
		f.template, err = template.New("-t").Parse(text)
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("json", "t")
	return f
}

// print calls forPeople if neither flag was given.
func (f *replyFormat) print(out *printer, reply any, forPeople func()) error {
	switch {
	case *f.asJSON:
		return out.json(reply)
	case f.template != nil:
		return f.template.Execute(out, reply)
	}
	forPeople()
	return nil
}
