package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/jobspec"
)

type fmtCommand struct {
	*app
	check, list, write, recursive, asJSON bool
	untidy                                []string
}

func (a *app) jobFmt() *cobra.Command {
	c := &fmtCommand{app: a, untidy: []string{}}
	cmd := &cobra.Command{
		Use: "fmt [flags] [PATH...]", Short: "Put job files in the standard layout",
		Long: `Put HCL files in the standard layout, and list those that were not. A directory, by default this one, stands
for its *.hcl and *.nomad files, less those in HCL 1 alone. With -, standard input is formatted to standard output.
A file keeps its encoding and its line ends, and one with a syntax error is left alone. No agent is needed.`,
		Example: "  drover job fmt\n  drover job fmt -check -recursive jobs\n  drover job fmt -",
		RunE:    func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.check, "check", false, "change nothing, and exit with 1 if any file is not formatted")
	flags.BoolVar(&c.list, "list", true, "list the files that were not formatted, unless =false")
	flags.BoolVar(&c.write, "write", true, "rewrite them, unless =false; with -list=false too, print the result")
	flags.BoolVar(&c.recursive, "recursive", false, "also look in subdirectories, hidden ones aside")
	flags.BoolVar(&c.asJSON, "json", false, "print the list as JSON")
	return cmd
}

// run goes on past a file that fails, so that one run tells of them all.
func (c *fmtCommand) run(paths []string) (failures error) {
	switch stdin := slices.Contains(paths, "-"); {
	case len(paths) == 0:
		paths = []string{"."}
	case stdin && len(paths) > 1:
		return usagef("- stands for standard input, and goes with no other path")
	case stdin && c.asJSON && !c.check:
		return usagef("with standard input, -json needs -check")
	case stdin:
		c.write, c.list = false, c.list && c.check
	}
	for _, path := range paths {
		files, err := c.filesAt(path)
		failures = errors.Join(failures, err)
		for _, file := range files {
			failures = errors.Join(failures, c.format(file, file == path))
		}
	}
	if c.asJSON {
		failures = errors.Join(failures, c.out.JSON(c.untidy))
	}
	if failures == nil && c.check && len(c.untidy) > 0 {
		return exitCode(1)
	}
	return failures
}

// filesAt takes a file that was named, whatever its extension.
func (c *fmtCommand) filesAt(root string) (files []string, err error) {
	if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Reading it tells what is wrong.
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && (!c.recursive || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains([]string{".hcl", ".nomad"}, filepath.Ext(path)):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func (c *fmtCommand) format(path string, named bool) error {
	name, text, err := c.readInput(path)
	if err != nil {
		return err
	}
	tidy, err := jobspec.Format(name, text)
	switch older := err != nil && agentconfig.IsHCL1(text); {
	case older && named:
		return fmt.Errorf("%w\nThe file is in HCL 1, which an agent reads, but only HCL 2 is formatted", err)
	case older:
		c.warn(name + " is left alone: it is in HCL 1, which an agent reads, but only HCL 2 is formatted")
		return nil
	case err != nil:
		return err
	case !c.write && !c.list && !c.check && !c.asJSON:
		_, err = c.out.Verbatim().Write(tidy)
		return err
	case bytes.Equal(tidy, text):
		return nil
	case c.write && !c.check:
		// In place, so that it keeps its owner, its mode and any links to it.
		if err := os.WriteFile(path, tidy, 0); err != nil {
			return fmt.Errorf("cannot rewrite the file: %w", err)
		}
	}
	if c.untidy = append(c.untidy, name); c.list && !c.asJSON {
		c.out.Linef("%s", name)
	}
	return nil
}
