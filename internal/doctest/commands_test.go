package doctest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
	"mvdan.cc/sh/v3/syntax"

	"github.com/drover-sched/drover/internal/cli"
)

// drover runs the command in this process, and returns its output, or as an error what it complained of.
func drover(input string, args ...string) (string, error) {
	var out, complaints strings.Builder
	code := cli.Run(context.Background(), cli.Process{Args: args, Stdin: strings.NewReader(input), Stdout: &out, Stderr: &complaints})
	if code != 0 || complaints.Len() > 0 {
		return "", fmt.Errorf("exit code %d: %s", code, strings.TrimSpace(complaints.String()))
	}
	return out.String(), nil
}

// help parses a command's arguments, and runs nothing.
func help(command []string, args ...string) (string, error) {
	return drover("", slices.Concat(command, []string{"-h"}, args)...)
}

var commandName = regexp.MustCompile(`^[a-z][a-z-]*$`)

// findCommand splits a command line into the command and its arguments.
func findCommand(words []string) (command, args []string, err error) {
	text, err := help(nil)
	for n := 0; err == nil; n++ {
		isGroup := strings.Contains(text, strings.Join(slices.Concat([]string{"drover"}, words[:n], []string{"COMMAND\n"}), " "))
		if !isGroup || n == len(words) || !commandName.MatchString(words[n]) {
			return words[:n], words[n:], nil
		}
		parent := text
		if text, err = help(words[:n+1]); text == parent {
			err = fmt.Errorf("unknown command %q", words[n])
		}
	}
	return nil, nil, err
}

// standIn returns a shell word as an argument. A variable's value is not known, so it becomes
// an address, which passes as a value both for flags that take text and for those that take an IP.
func standIn(word string) string {
	word = strings.Trim(word, `'"`)
	if strings.HasPrefix(word, "$") {
		return "10.0.0.1"
	}
	return word
}

// checkScript parses each drover command of a shell script.
func checkScript(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "drover" {
			var words []string
			for _, word := range call.Args[1:] {
				words = append(words, standIn(script[word.Pos().Offset():word.End().Offset()]))
			}
			command, args, fault := findCommand(words)
			if fault == nil {
				_, fault = help(command, args...)
			}
			err = errors.Join(err, fault)
		}
		return true
	})
	return err
}

var (
	span     = regexp.MustCompile("`([^`]+)`")
	flagName = regexp.MustCompile(`^\[?(--?[a-z][a-z0-9-]*)`)
)

// checkMention looks only at the names in a command that prose mentions, as its values may be placeholders.
// It may have alternatives, as in "job run|stop".
func checkMention(words []string) error {
	for i, word := range words {
		if first, rest, ok := strings.Cut(word, "|"); ok && first != "" {
			with := func(word string) []string { return slices.Concat(words[:i], []string{word}, words[i+1:]) }
			return errors.Join(checkMention(with(first)), checkMention(with(rest)))
		}
	}
	command, args, err := findCommand(words)
	for _, arg := range args {
		if m := flagName.FindStringSubmatch(arg); m != nil {
			if _, fault := help(command, m[1]); fault != nil && strings.Contains(fault.Error(), "unknown flag") {
				err = errors.Join(err, fault)
			}
		}
	}
	return err
}

// shortMention is a command that is mentioned without the program's name.
var shortMention = regexp.MustCompile(`^(acl|alloc|deployment|eval|event|job|maintenance|namespace|node|operator|server|sim|system|tls|var|volume) [a-z][a-z-]*( |\||$)`)

// reason is the start of one of the scheduler's reasons, which look like commands.
var reason = regexp.MustCompile(`^alloc (is|was|not|updating) `)

// mentionedCommand returns the arguments of the drover command that a code span mentions, if it does.
func (p page) mentionedCommand(code string) (words []string, ok bool) {
	words = strings.Fields(strings.ReplaceAll(code, `\|`, "|"))
	text := strings.Join(words, " ")
	if strings.HasPrefix(text, "drover ") {
		return words[1:], true
	}
	const hasScripts = "docs/simulator.md" // whose lines look like commands too
	return words, shortMention.MatchString(text) && !reason.MatchString(text) && p.path != hasScripts
}

func TestProseNamesRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for _, p := range manual(t) {
		for _, m := range span.FindAllStringSubmatch(p.prose, -1) {
			if words, ok := p.mentionedCommand(m[1]); ok {
				if err := checkMention(words); err != nil {
					t.Errorf("%s: %s: %v", p.path, m[0], err)
				}
			}
		}
	}
}

func TestWrongCommandsAreCaught(t *testing.T) {
	t.Parallel()
	must.NoError(t, checkScript(`id=$(drover job run -var 'a=b c' -detach x.hcl | tail -1) # drover nothing`))
	for _, wrong := range []string{
		"drover jobs", "drover job runs x", "drover job run -detached x", "drover job wait -timeout soon x",
		"for i in 1; do x=$(drover operator raft nothing); done", "drover job run 'x",
	} {
		test.Error(t, checkScript(wrong), test.Sprint(wrong))
	}
	must.NoError(t, checkMention(strings.Fields("job wait -timeout DURATION JOB")))
	for _, wrong := range []string{"jobs", "job run|nothing", "job wait -time-out DURATION"} {
		test.Error(t, checkMention(strings.Fields(wrong)), test.Sprint(wrong))
	}
}
