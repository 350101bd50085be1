package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/structs"
)

func (a *app) varPut() *cobra.Command {
	cmd := &cobra.Command{
		Use: "put [flags] [PATH] [@FILE | -] [KEY=VALUE]...", Short: "Create a variable, or replace all its items",
		Long: `Create a variable. With -force or -check-index, replace all the items of one that exists.

@FILE, or - for standard input, is a whole variable in HCL or JSON, as ` + "`var get`" + ` prints it.
A VALUE may also be @FILE or -, and is then taken as it is; write \@ for a leading @.
An empty VALUE leaves the item out.`,
		Example: "  drover var put nomad/jobs/web colour=blue cert=@cert.pem\n  drover var put -force db/main password=-\n  drover var put @spec.nv.hcl",
	}
	format, flags := addVarFormat(cmd, "table", "json", "hcl", "go-template", "none"), cmd.Flags()
	syntax := flags.String("in", "", "`FORMAT` of the file, hcl or json (default: told from its content)")
	force := flags.Bool("force", false, "write it whether or not it exists or has changed")
	checkIndex := flags.Uint64("check-index", 0, "only if its modify `INDEX` is this")
	return a.remote(cmd, func(s *session, args []string) error {
		if *force && flags.Changed("check-index") {
			return usagef("give -force or -check-index, not both")
		}
		if err := format.settle(""); err != nil {
			return err
		}
		variable, err := (&varArgs{session: s, syntax: *syntax}).parse(args)
		if err != nil {
			return err
		}
		if flags.Changed("check-index") {
			variable.ModifyIndex = *checkIndex
		}
		return s.in(variable.Namespace).putVariable(variable, *force, format)
	})
}

func (s *session) putVariable(variable *api.Variable, force bool, format *varFormat) error {
	put := s.client.Variables().CheckedUpdate
	if force {
		put = s.client.Variables().Update
	}
	stored, _, err := put(variable, s.write())
	if err != nil {
		return explainConflict(err)
	}
	if format.name == "" { // The items are printed only when asked for, lest they end up in a log.
		s.out.Linef("Stored variable %q, with modify index %d", stored.Path, stored.ModifyIndex)
	}
	return s.printVariable(stored, format)
}

// varArgs reads a variable from a command line. Its errors never quote a value.
type varArgs struct {
	*session
	syntax    string
	stdinUsed bool
}

func namesInput(arg string) bool { return arg == "-" || strings.HasPrefix(arg, "@") }

func (in *varArgs) parse(args []string) (variable *api.Variable, err error) {
	var path string
	if len(args) > 0 && !namesInput(args[0]) && !strings.Contains(args[0], "=") {
		path, args = args[0], args[1:]
	}
	if variable = api.NewVariable(""); len(args) > 0 && namesInput(args[0]) {
		if variable, err = in.readSpec(args[0]); err != nil {
			return nil, err
		}
		args = args[1:]
	}
	if in.place(variable, path); variable.Path == "" {
		return nil, usagef("the variable's path is missing; give it first")
	}
	for i, pair := range args {
		if err := in.setItem(variable, i+1, pair); err != nil {
			return nil, err
		}
	}
	// The server's verdict would come too late for binary data, which JSON alters.
	info := structs.VariableInfo{VariableKey: structs.VariableKey{Path: variable.Path}}
	return variable, (&structs.Variable{VariableInfo: info, Items: variable.Items}).Validate()
}

// place lets the command line and the environment override a file. A copy made
// so is a new variable, which has no modify index yet.
func (in *varArgs) place(v *api.Variable, path string) {
	namespace, path := cmp.Or(in.namespace, v.Namespace), strings.Trim(cmp.Or(path, v.Path), " /")
	if v.Namespace != "" && v.Namespace != namespace {
		in.warn(fmt.Sprintf("using the namespace %q, not the file's %q", namespace, v.Namespace))
		v.ModifyIndex = 0
	}
	if v.Path != "" && v.Path != path {
		v.ModifyIndex = 0
	}
	v.Namespace, v.Path = namespace, path
}

func (in *varArgs) setItem(variable *api.Variable, nth int, pair string) error {
	key, value, ok := strings.Cut(pair, "=")
	switch _, known := variable.Items[key]; {
	case !ok || key == "":
		return usagef("item %d is not KEY=VALUE", nth)
	case value == "" && !known:
		in.warn(fmt.Sprintf("item %q is empty, and so left out", key))
	case value == "":
		delete(variable.Items, key)
	case namesInput(value):
		_, text, err := in.read(value)
		if err != nil {
			return fmt.Errorf(`cannot read item %q: %w; if its value starts with @, write \@`, key, withoutPath(err))
		}
		variable.Items[key] = string(text)
	case strings.HasPrefix(value, `\@`):
		variable.Items[key] = value[1:]
	default:
		variable.Items[key] = value
	}
	return nil
}
