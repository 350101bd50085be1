package cli

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/suggest"
)

// commandFirst moves the command's words ahead of any flags that come before or among them.
// The parser would take the word after a switch for its value, and so run `-yes job stop web` as `stop job web`.
func commandFirst(root *cobra.Command, args []string) []string {
	var path, flags []string
	cmd := root
	for len(args) > 0 && cmd.HasSubCommands() && args[0] != "--" {
		if sub := subcommand(cmd, args[0]); sub != nil {
			cmd, path, args = sub, append(path, args[0]), args[1:]
			continue
		}
		if !strings.HasPrefix(args[0], "-") {
			break
		}
		length := 1
		if len(args) > 1 && isValueOf(cmd, strings.TrimLeft(args[0], "-"), args[1]) {
			length = 2
		}
		flags, args = append(flags, args[:length]...), args[length:]
	}
	if cmd.HasSubCommands() { // A mistyped command is the fault to report.
		return slices.Concat(path, args, flags)
	}
	return slices.Concat(path, flags, args)
}

// isValueOf judges the word after a flag, when all that is known of the command is its group.
func isValueOf(group *cobra.Command, name, word string) bool {
	var takesValue, isSwitch bool
	eachCommand(group, func(cmd *cobra.Command) {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			takesValue, isSwitch = takesValue || flag.NoOptDefVal == "", isSwitch || flag.NoOptDefVal != ""
		}
	})
	return takesValue && (!isSwitch || subcommand(group, word) == nil)
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

// doubleDashes rewrites Nomad's -flag as --flag, which the parser expects.
// Values are left as they are, even if they begin with a dash.
func doubleDashes(root *cobra.Command, args []string) []string {
	args = append([]string{}, args...) // never nil, or cobra would read os.Args
	cmd := root
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			cmd = cmp.Or(subcommand(cmd, arg), cmd)
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name != "" && name != "h" && name != "v" {
			args[i] = "--" + strings.TrimLeft(arg, "-")
		}
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return args
}

func flagError(cmd *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("-%s %q: %s", bad.GetFlag().Name, bad.GetValue(), valueFault(bad))
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError{err}
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "-"+flag.Name)
		}
	})
	name := "-" + unknown.GetSpecifiedName()
	return usagef("unknown flag %s%s", name, suggest.Hint(name, names))
}

// valueFault says what was wanted where Go's own parsers would say what they met.
func valueFault(bad *pflag.InvalidValueError) string {
	switch kind := bad.GetFlag().Value.Type(); {
	case kind == "duration":
		return "must be a duration, such as 90s, 5m or 24h"
	case kind == "bool":
		return "must be true or false"
	case errors.Is(bad, strconv.ErrRange):
		return "is out of range"
	case errors.Is(bad, strconv.ErrSyntax) && strings.HasPrefix(kind, "uint"):
		return "must be a whole number, 0 or more"
	case errors.Is(bad, strconv.ErrSyntax) && strings.HasPrefix(kind, "int"):
		return "must be a whole number"
	}
	return bad.Unwrap().Error()
}

// acceptFlag lets a script pass a switch of Nomad's that asks for what drover does anyway.
func acceptFlag(cmd *cobra.Command, name string) {
	cmd.Flags().Bool(name, false, "")
	cmd.Flags().Lookup(name).Hidden = true
}

// metaFlag returns the map that -meta fills.
func metaFlag(cmd *cobra.Command, purpose string) map[string]string {
	meta := map[string]string{}
	cmd.Flags().Func("meta", "`KEY=VALUE` "+purpose+"; may be repeated", keyValue(func(key, value string) { meta[key] = value }))
	return meta
}

// keyValue parses the value of a flag that takes KEY=VALUE.
func keyValue(use func(key, value string)) func(string) error {
	return func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("must be KEY=VALUE")
		}
		use(key, value)
		return nil
	}
}
