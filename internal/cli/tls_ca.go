package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/x509/pkix"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/pki"
)

// roleDomain ends the name of every role, and begins that of an authority's files.
const roleDomain = "nomad"

func (a *app) tlsCACreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create [flags]", Short: "Make a certificate authority",
		Long:    "Make a certificate authority in this directory.\nWhoever has its key can join the cluster as a server, so keep that off the cluster's machines.",
		Example: "  drover tls ca create",
		Args:    takes(0, 0),
	}
	var subject pkix.Name
	flags := cmd.Flags()
	days := flags.Int("days", 1825, "`NUMBER` of days that it lasts (default 1825)")
	constrain := flags.Bool("name-constraint", false, "let it vouch only for localhost, the nomad domain and any -additional-domain")
	domain := flags.String("domain", roleDomain, "`DOMAIN` to allow with -name-constraint, which also names the files (default nomad)")
	more := flags.StringArray("additional-domain", nil, "another `DOMAIN` to allow with -name-constraint; may be repeated")
	flags.StringVar(&subject.CommonName, "common-name", "", "its `NAME` (default Drover Agent CA, and a random suffix)")
	for name, field := range map[string]*[]string{
		"country": &subject.Country, "province": &subject.Province, "locality": &subject.Locality, "postal-code": &subject.PostalCode,
		"street-address": &subject.StreetAddress, "organization": &subject.Organization, "organizational-unit": &subject.OrganizationalUnit,
	} {
		flags.StringArrayVar(field, name, nil, "`TEXT` for that part of its subject")
	}
	a.receiptFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		expiry, err := expiryAfter(*days)
		if err = cmp.Or(err, checkLabels("domain", *domain)); err != nil {
			return err
		}
		domains, err := permittedDomains(*constrain, *domain, *more)
		if err != nil {
			return err
		}
		subject.CommonName = cmp.Or(subject.CommonName, "Drover Agent CA "+rand.Text()[:8]) // so that errors tell two apart
		authority, err := pki.NewAuthority(subject, domains, expiry)
		if err != nil {
			return err
		}
		return a.savePair(*domain+"-agent-ca", authority)
	}
	return cmd
}

func permittedDomains(constrain bool, domain string, more []string) ([]string, error) {
	switch {
	case !constrain && len(more) > 0:
		return nil, usagef("-additional-domain needs -name-constraint")
	case !constrain:
		return nil, nil
	case domain != roleDomain:
		more = append(more, domain)
	}
	return append(more, roleDomain, "localhost"), nil
}
