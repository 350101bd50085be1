package cli

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/connection"
)

func (a *app) poolApply() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [flags] POOL|FILE", Short: "Create or update a node pool",
		Long: `Create or update a node pool. A name keeps whatever the flags leave out. A file, or - for standard input,
replaces the whole pool. It is JSON as ` + "`node pool info -json`" + ` prints it, or HCL:
  node_pool "gpu" {
    description = "Machines with a GPU"
    meta { owner = "ml" }
    scheduler_config { scheduler_algorithm = "spread" }
  }`,
		Example: "  drover node pool apply -description GPUs gpu\n  drover node pool apply gpu.hcl",
		Args:    takes(1, 1),
	}
	a.receiptFlag(cmd)
	description := cmd.Flags().String("description", "", "`TEXT` that says what the pool is for")
	return a.remote(cmd, func(s *session, args []string) error {
		read := s.poolByName
		if namesAFile(args[0]) {
			read = s.poolInFile
		}
		pool, err := read(args[0])
		if err != nil {
			return err
		}
		if s.receipt.Name = pool.Name; cmd.Flags().Changed("description") {
			pool.Description = *description
		}
		if _, err := s.client.NodePools().Register(pool, s.write()); err != nil {
			return err
		}
		s.out.Linef("Applied node pool %q", pool.Name)
		return nil
	})
}

// poolByName returns the pool as it is, or else a new one.
func (s *session) poolByName(name string) (*api.NodePool, error) {
	pool, _, err := reader[*api.NodePool](s, poolPath(name))(s.query())
	if connection.IsNotFound(err) {
		return &api.NodePool{Name: name}, nil
	}
	return pool, err
}

// poolFile is a node pool in HCL.
type poolFile struct {
	Pool struct {
		Name        string `hcl:"name,label"`
		Description string `hcl:"description,optional"`
		Meta        *struct {
			Pairs map[string]string `hcl:",remain"`
		} `hcl:"meta,block"`
		Scheduler *api.NodePoolSchedulerConfiguration `hcl:"scheduler_config,block"`
	} `hcl:"node_pool,block"`
}

func (s *session) poolInFile(path string) (*api.NodePool, error) {
	name, text, err := s.readText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the pool's file: %w", err)
	}
	if isJSONObject(text) {
		pool := &api.NodePool{}
		if err := decodeStrictly(text, pool); err != nil {
			return nil, fmt.Errorf(`%s is not a node pool such as {"Name": "gpu"}: %w`, name, err)
		}
		return pool, nil
	}
	var spec poolFile
	file, faults := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if !faults.HasErrors() {
		faults = gohcl.DecodeBody(file.Body, nil, &spec)
	}
	if faults.HasErrors() {
		return nil, faults[0]
	}
	p := spec.Pool
	return &api.NodePool{Name: p.Name, Description: p.Description, Meta: valueOf(p.Meta).Pairs, SchedulerConfiguration: p.Scheduler}, nil
}
