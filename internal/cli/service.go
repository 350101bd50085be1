package cli

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

func (a *app) service() *cobra.Command {
	return group("service", "Find the instances of services", "  drover service list", a.serviceList(), a.serviceInfo())
}

func (a *app) serviceList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags] [PREFIX]", Short: "List the services that have instances",
		Example: "  drover service list",
		Args:    takes(0, 1),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		var namespaces []wire.NamespaceServices
		query := s.query()
		query.Prefix = strings.Join(args, "")
		if _, err := s.client.Raw().Query("/v1/services", &namespaces, query); err != nil {
			return err
		}
		s.doubtNamespace(len(namespaces))
		if format.forProgram() {
			return format.printRecords(s.out, namespaces)
		}
		rows := output.NewTable("Service", "Namespace", "Healthy", "Tags")
		for _, n := range namespaces {
			for _, service := range n.Services {
				rows.Add(service.ServiceName, n.Namespace, fmt.Sprintf("%d/%d", service.Healthy, service.Instances), strings.Join(service.Tags, ","))
			}
		}
		s.out.List(rows, "No services")
		return nil
	})
}

func (a *app) serviceInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "info [flags] SERVICE", Short: "List a service's instances, and how their checks stand",
		Example: "  drover service info web\n  drover service info -passing -json web",
		Args:    takes(1, 1),
	}
	format, flags := addRecordFormat(cmd), cmd.Flags()
	passing := flags.Bool("passing", false, "leave out those with a check that fails or has no verdict yet")
	page := addPaging(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		var instances []wire.ServiceInstance
		query := page.query(s)
		query.Params = map[string]string{"passing": strconv.FormatBool(*passing)}
		meta, err := s.client.Raw().Query("/v1/service/"+url.PathEscape(args[0]), &instances, query)
		if err != nil {
			return err
		}
		defer s.offerNextPage(meta)
		if format.forProgram() {
			return format.printRecords(s.out, instances)
		}
		none := fmt.Sprintf("No instances of service %q", args[0])
		if len(instances) == 0 {
			if names := s.serviceNames(); !slices.Contains(names, args[0]) {
				none += suggest.Hint(args[0], names)
			}
		}
		s.out.List(s.instanceTable(instances), none)
		return nil
	})
}

// serviceNames is for suggestions, so a failure only costs those.
func (s *session) serviceNames() (names []string) {
	namespaces, _, _ := reader[[]wire.NamespaceServices](s, "/v1/services")(s.query())
	for _, n := range namespaces {
		for _, service := range n.Services {
			names = append(names, service.ServiceName)
		}
	}
	return names
}

func (a *app) jobServices() *cobra.Command {
	cmd := &cobra.Command{Use: "services [flags] JOB", Short: "List the instances that a job serves", Example: "  drover job services web", Args: takes(1, 1)}
	format := addRecordFormat(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		return s.listInstances("/v1/job/"+inPath(id)+"/services", format)
	})
}

func (a *app) allocServices() *cobra.Command {
	cmd := &cobra.Command{Use: "services [flags] ALLOC", Short: "List the instances that an allocation serves", Example: "  drover alloc services 5f3a", Args: takes(1, 1)}
	format := addRecordFormat(cmd)
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, _ []string) error {
		return s.listInstances("/v1/allocation/"+inPath(alloc.ID)+"/services", format)
	})
}

func (s *session) listInstances(route string, format recordFormat) error {
	instances, _, err := reader[[]wire.ServiceInstance](s, route)(s.query())
	if err != nil {
		return err
	}
	return format.print(s.out, instances, func() {
		rows := output.NewTable("Service", "Address", "Allocation", "Node", "Status", "Tags")
		for _, i := range instances {
			rows.Add(i.ServiceName, instanceAddress(i), s.id(i.AllocID), i.NodeName, instanceStatus(i), strings.Join(i.Tags, ","))
		}
		s.out.List(rows, "No services")
	})
}

func instanceAddress(instance wire.ServiceInstance) string {
	if instance.Port == 0 {
		return instance.Address
	}
	return net.JoinHostPort(instance.Address, strconv.Itoa(instance.Port))
}

func (s *session) instanceTable(instances []wire.ServiceInstance) *output.Table {
	rows := output.NewTable("Address", "Job", "Allocation", "Node", "Status", "Tags")
	for _, i := range instances {
		rows.Add(instanceAddress(i), i.JobID, s.id(i.AllocID), i.NodeName, instanceStatus(i), strings.Join(i.Tags, ","))
	}
	return rows
}

// instanceStatus names the checks that are to blame.
func instanceStatus(instance wire.ServiceInstance) string {
	if len(instance.Checks) == 0 {
		return "no checks"
	}
	var names []string
	for _, check := range instance.Checks {
		if check.Status == instance.Status && check.Status != structs.CheckPassing {
			names = append(names, check.Name)
		}
	}
	return words.Aside(string(instance.Status), strings.Join(names, ", "))
}
