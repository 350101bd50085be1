package cli

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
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
	asJSON := jsonFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		var namespaces []wire.NamespaceServices
		query := s.query()
		query.Prefix = strings.Join(args, "")
		if _, err := s.client.Raw().Query("/v1/services", &namespaces, query); err != nil {
			return err
		}
		if *asJSON {
			return s.out.json(namespaces)
		}
		rows := newTable("Service", "Namespace", "Healthy", "Tags")
		for _, n := range namespaces {
			for _, service := range n.Services {
				rows.add(service.ServiceName, n.Namespace, fmt.Sprintf("%d/%d", service.Healthy, service.Instances), strings.Join(service.Tags, ","))
			}
		}
		s.out.list(rows, "No services")
		return nil
	})
}

func (a *app) serviceInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "info [flags] SERVICE", Short: "List a service's instances, and how their checks stand",
		Example: "  drover service info web\n  drover service info -passing -json web",
		Args:    takes(1, 1),
	}
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	passing := flags.Bool("passing", false, "leave out those with a check that fails or has no verdict yet")
	filter := flags.String("filter", "", "only those that match this `EXPRESSION`")
	perPage := flags.Int32("per-page", 0, "list at most this `NUMBER`")
	page := flags.String("page-token", "", "start at the page with this `TOKEN`")
	return a.remote(cmd, func(s *session, args []string) error {
		var instances []wire.ServiceInstance
		query := s.query()
		query.Filter, query.PerPage, query.NextToken = *filter, *perPage, *page
		query.Params = map[string]string{"passing": strconv.FormatBool(*passing)}
		meta, err := s.client.Raw().Query("/v1/service/"+url.PathEscape(args[0]), &instances, query)
		if err != nil {
			return err
		}
		if meta.NextToken != "" {
			defer s.err.linef("There are more; add -page-token %s", meta.NextToken)
		}
		if *asJSON {
			return s.out.json(instances)
		}
		s.out.list(s.instanceTable(instances), fmt.Sprintf("No instances of service %q", args[0]))
		return nil
	})
}

func (s *session) instanceTable(instances []wire.ServiceInstance) *table {
	rows := newTable("Address", "Job", "Allocation", "Node", "Status", "Tags")
	for _, i := range instances {
		address := i.Address
		if i.Port != 0 {
			address = net.JoinHostPort(i.Address, strconv.Itoa(i.Port))
		}
		rows.add(address, i.JobID, s.id(i.AllocID), i.NodeName, instanceStatus(i), strings.Join(i.Tags, ","))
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
	return described(string(instance.Status), strings.Join(names, ", "))
}
