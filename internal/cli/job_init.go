package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
)

//go:embed example.nomad.hcl
var exampleJob string

func (a *app) jobInit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init [flags] [FILE]", Short: "Write a job file to start from",
		Long:    "Write a job file to start from, as example.nomad.hcl unless FILE is given.",
		Example: "  drover job init web.nomad.hcl",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.writeExample(append(args, "example.nomad.hcl")[0])
		},
	}
	a.receiptFlag(cmd)
	acceptFlag(cmd, "short")
	return cmd
}

func (a *app) writeExample(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; give another name, as in `drover job init other.nomad.hcl`", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(exampleJob)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	a.receipt.Files = []string{path}
	a.out.Linef("Wrote %s. Run it with `drover agent -dev %s`.", path, path)
	return nil
}
