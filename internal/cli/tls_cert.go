package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/pki"
)

type certCommand struct {
	*app
	server, node, user      bool
	region, domain, ca, key string
	days                    int
	names                   []string
	addresses               []net.IP
}

func (a *app) tlsCertCreate() *cobra.Command {
	c := &certCommand{app: a}
	cmd := &cobra.Command{
		Use: "create -server|-client|-cli [flags]", Short: "Make a certificate for a server, a client or a user",
		Long: `Make a certificate and its key in this directory. It is always valid for localhost and 127.0.0.1.
Add the names or addresses by which people will reach the agent's HTTP API.`,
		Example: "  drover tls cert create -server -additional-ipaddress 10.0.0.1\n  drover tls cert create -cli",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return c.run() },
	}
	a.receiptFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.server, "server", false, "for a server, which can read and change everything")
	flags.BoolVar(&c.node, "client", false, "for a client: a node that runs allocations")
	flags.BoolVar(&c.user, "cli", false, "for a person or a program")
	flags.StringVar(&c.region, "region", "global", "`NAME` of the cluster's region (default global)")
	flags.IntVar(&c.days, "days", 365, "`NUMBER` of days that it lasts (default 365)")
	flags.StringArrayVar(&c.names, "additional-dnsname", nil, "another `NAME` that it is valid for; may be repeated")
	flags.IPSliceVar(&c.addresses, "additional-ipaddress", nil, "another `ADDRESS` that it is valid for; may be repeated")
	flags.StringVar(&c.ca, "ca", "", "`FILE` of the authority's certificate (default nomad-agent-ca.pem)")
	flags.StringVar(&c.key, "key", "", "`FILE` of the authority's key (default nomad-agent-ca-key.pem)")
	flags.StringVar(&c.domain, "domain", roleDomain, "`DOMAIN` that takes the place of nomad in the files' names")
	return cmd
}

func (c *certCommand) run() error {
	role, err := c.role()
	expiry, badDays := expiryAfter(c.days)
	if err = cmp.Or(err, badDays, checkLabels("region", c.region), checkLabels("domain", c.domain), c.checkNames(role)); err != nil {
		return err
	}
	caFile := cmp.Or(c.ca, c.domain+"-agent-ca.pem")
	authority, err := pki.ReadPair(caFile, cmp.Or(c.key, c.domain+"-agent-ca-key.pem"))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nMake an authority with `drover tls ca create`, or name its files with -ca and -key", err)
	} else if err != nil {
		return err
	}
	issued, err := authority.Issue(slices.Concat([]string{role.Name(c.region), "localhost"}, c.names), append(c.addresses, net.IPv4(127, 0, 0, 1)), expiry)
	if err != nil {
		return fmt.Errorf("cannot sign with %s: %w", caFile, err)
	}
	if ends := authority.Chain[0].NotAfter; ends.Before(expiry) {
		c.warn("the certificate will stop working when its authority expires, on " + ends.Format(time.DateOnly))
	}
	return c.savePair(fmt.Sprintf("%s-%s-%s", c.region, role, c.domain), issued)
}

func (c *certCommand) role() (mtls.Role, error) {
	switch {
	case c.server && !c.node && !c.user:
		return mtls.RoleServer, nil
	case c.node && !c.server && !c.user:
		return mtls.RoleNode, nil
	case c.user && !c.server && !c.node:
		return mtls.RoleUser, nil
	}
	return "", usagef("give one of -server, -client and -cli; an agent that is both a server and a client needs -server")
}

// checkNames refuses a name that would give the certificate a greater role than was asked for.
func (c *certCommand) checkNames(role mtls.Role) error {
	for _, name := range c.names {
		if net.ParseIP(name) != nil {
			return usagef("%s is an address: give it with -additional-ipaddress", name)
		} else if err := checkLabels("additional-dnsname", strings.TrimPrefix(name, "*.")); err != nil {
			return err
		}
		first, _, _ := strings.Cut(strings.ToLower(name), ".")
		grants := mtls.Role(first)
		isGreater := grants != role && (grants == mtls.RoleServer || grants == mtls.RoleNode && role == mtls.RoleUser)
		if isGreater && strings.HasSuffix(strings.ToLower(name), "."+roleDomain) {
			return usagef("the name %s would make this the certificate of a %s; for that, give -%[2]s", name, grants)
		}
	}
	return nil
}
