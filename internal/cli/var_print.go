package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/suggest"
)

// varFormat is the flags that say how variables are printed.
type varFormat struct {
	choices    []string
	name, text string
	asJSON     *bool
	template   *template.Template
}

func addVarFormat(cmd *cobra.Command, choices ...string) *varFormat {
	f := &varFormat{choices: choices, asJSON: jsonFlag(cmd)}
	cmd.Flags().StringVar(&f.name, "out", "", "`FORMAT` to print: "+strings.Join(choices, ", "))
	cmd.Flags().StringVar(&f.text, "template", "", "Go `TEMPLATE` to print with")
	return f
}

// defaultVarFormat is Nomad's, on which scripts rely.
func (s *session) defaultVarFormat() string {
	if s.out.IsTerminal() {
		return "table"
	}
	return "json"
}

// settle checks the flags before anything is sent, and leaves the format in name.
func (f *varFormat) settle(fallback string) (err error) {
	switch {
	case f.name != "" && !slices.Contains(f.choices, f.name):
		return usagef("-out is %q; give one of %s%s", f.name, strings.Join(f.choices, ", "), suggest.Hint(f.name, f.choices))
	case *f.asJSON && f.name != "" && f.name != "json":
		return usagef("give -json or -out, not both")
	case *f.asJSON:
		fallback = "json"
	case f.text != "":
		fallback = "go-template"
	}
	if f.name = cmp.Or(f.name, fallback); (f.name == "go-template") != (f.text != "") {
		return usagef("-template and -out go-template go together")
	}
	f.template, err = template.New("-template").Parse(f.text)
	return err
}

func (s *session) printVariable(v *api.Variable, f *varFormat) (err error) {
	switch f.name {
	case "json":
		return s.out.JSON(v)
	case "go-template":
		return f.template.Execute(s.out.Verbatim(), v)
	case "hcl":
		_, err = s.out.Verbatim().Write(formatVarHCL(v))
	case "table":
		fields := &output.Table{}
		fields.Field("Namespace", v.Namespace)
		fields.Field("Path", v.Path)
		fields.Field("Created", nanosText(v.CreateTime))
		fields.Field("Modified", nanosText(v.ModifyTime))
		fields.Field("Modify Index", v.ModifyIndex)
		s.out.Table(fields)
		s.out.Heading("Items")
		s.out.Table(output.Fields(v.Items))
	}
	return err
}

func (s *session) printItem(v *api.Variable, key string) error {
	value, known := v.Items[key]
	if !known {
		return fmt.Errorf("variable %q has no item %q%s", v.Path, key, suggest.Hint(key, sortedKeys(v.Items)))
	}
	if s.out.IsTerminal() && !strings.HasSuffix(value, "\n") {
		value += "\n"
	}
	_, err := io.WriteString(s.out.Verbatim(), value)
	return err
}

func (s *session) printVariables(variables []*api.VariableMetadata, f *varFormat) error {
	switch f.name {
	case "json":
		return s.out.JSON(variables)
	case "go-template":
		return f.template.Execute(s.out.Verbatim(), variables)
	case "terse":
		for _, v := range variables {
			if s.namespace == api.AllNamespacesNamespace {
				s.out.Linef("%s@%s", v.Path, v.Namespace)
			} else {
				s.out.Linef("%s", v.Path)
			}
		}
	default:
		rows := output.NewTable("Path", "Namespace", "Modify Index", "Modified")
		for _, v := range variables {
			rows.Add(v.Path, v.Namespace, v.ModifyIndex, nanosText(v.ModifyTime))
		}
		s.out.List(rows, "No variables")
	}
	return nil
}
