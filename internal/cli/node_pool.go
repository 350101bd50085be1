package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) nodePool() *cobra.Command {
	return group("pool", "Manage node pools", "  drover node pool list",
		a.poolList(), a.poolInfo(), a.poolNodes(), a.poolJobs(), a.poolApply(), a.poolDelete())
}

func poolPath(name string) string { return "/v1/node/pool/" + inPath(name) }

func (s *session) findPool(prefix string) (*api.NodePool, error) {
	return lookup[*api.NodePool]{
		kind: "node pool", list: s.client.NodePools().List, suggests: true,
		id:       func(pool *api.NodePool) string { return pool.Name },
		describe: func(pool *api.NodePool) string { return pool.Description },
		advice:   "`drover node pool list` lists them",
	}.find(s, prefix)
}

// onPool is remote for a command that reads the pool that its argument names.
func (a *app) onPool(cmd *cobra.Command, run func(*session, *api.NodePool, recordFormat) error) *cobra.Command {
	cmd.Args = takes(1, 1)
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		pool, err := s.findPool(args[0])
		if err != nil {
			return err
		}
		return run(s, pool, format)
	})
}

func (a *app) poolList() *cobra.Command {
	cmd := &cobra.Command{Use: "list [flags]", Short: "List node pools", Example: "  drover node pool list", Args: takes(0, 0)}
	format, page := addRecordFormat(cmd), addPaging(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		pools, meta, err := s.client.NodePools().List(page.query(s))
		if err != nil {
			return err
		}
		defer s.offerNextPage(meta)
		return format.print(s.out, pools, func() {
			rows := output.NewTable("Name", "Description")
			for _, pool := range pools {
				rows.Add(pool.Name, pool.Description)
			}
			s.out.List(rows, "No node pools")
		})
	})
}

func (a *app) poolInfo() *cobra.Command {
	cmd := &cobra.Command{Use: "info [flags] POOL", Short: "Show a node pool", Example: "  drover node pool info gpu"}
	return a.onPool(cmd, func(s *session, pool *api.NodePool, format recordFormat) error {
		return format.print(s.out, pool, func() {
			fields, config := &output.Table{}, valueOf(pool.SchedulerConfiguration)
			fields.Field("Name", pool.Name)
			fields.Field("Description", pool.Description)
			fields.Field("Scheduler Algorithm", config.SchedulerAlgorithm)
			if config.MemoryOversubscriptionEnabled != nil {
				fields.Field("Memory Oversubscription", *config.MemoryOversubscriptionEnabled)
			}
			if s.out.Table(fields); len(pool.Meta) > 0 {
				s.out.Heading("Metadata")
				s.out.Table(output.Fields(pool.Meta))
			}
		})
	})
}

func (a *app) poolNodes() *cobra.Command {
	cmd := &cobra.Command{Use: "nodes [flags] POOL", Short: "List a pool's nodes", Example: "  drover node pool nodes gpu"}
	page := addPaging(cmd)
	return a.onPool(cmd, func(s *session, pool *api.NodePool, format recordFormat) error {
		return s.listNodes(poolPath(pool.Name)+"/nodes", page, format)
	})
}

func (a *app) poolJobs() *cobra.Command {
	cmd := &cobra.Command{Use: "jobs [flags] POOL", Short: "List the jobs that run in a pool", Example: "  drover node pool jobs gpu"}
	page := addPaging(cmd)
	return a.onPool(cmd, func(s *session, pool *api.NodePool, format recordFormat) error {
		return s.listJobs(poolPath(pool.Name)+"/jobs", page, format)
	})
}

func (a *app) poolDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] POOL", Short: "Delete a node pool",
		Long:    "Delete a node pool that has no nodes and no live jobs. Give its whole name.",
		Example: "  drover node pool delete gpu",
		Args:    takes(1, 1),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s.receipt.Name = args[0]
		if _, err := s.client.Raw().Delete(poolPath(args[0]), nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted node pool %q", args[0])
		return nil
	})
}
