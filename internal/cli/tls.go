package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/pki"
)

// maxDays keeps an expiry within what a certificate can hold.
const maxDays = 36500

func (a *app) tls() *cobra.Command {
	return group("tls", "Make a cluster's certificates", "  drover tls ca create\n  drover tls cert create -server",
		group("ca", "Make and inspect a certificate authority", "  drover tls ca create",
			a.tlsCACreate(), a.tlsInfo("  drover tls ca info nomad-agent-ca.pem")),
		group("cert", "Make and inspect certificates", "  drover tls cert create -server",
			a.tlsCertCreate(), a.tlsInfo("  drover tls cert info global-server-nomad.pem")))
}

// certificateReport is what `tls ... info` shows of a certificate.
type certificateReport struct {
	Subject, Issuer      string
	Authority            bool
	Names                string
	PermittedDomains     []string
	Expires              time.Time
	Status               string // "valid", or else what is wrong with its dates
	SerialNumber, SHA256 string
}

func (a *app) tlsInfo(example string) *cobra.Command {
	cmd := &cobra.Command{Use: "info [flags] FILE", Short: "Describe the certificates in a file", Example: example, Args: takes(1, 1)}
	format := addRecordFormat(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		certificates, err := pki.ReadCertificates(args[0])
		if err != nil {
			return err
		}
		reports := make([]certificateReport, len(certificates))
		for i, c := range certificates {
			reports[i] = certificateReport{
				Subject: c.Subject.String(), Issuer: c.Issuer.CommonName, Authority: c.IsCA, Names: pki.Names(c), PermittedDomains: c.PermittedDNSDomains,
				Expires: c.NotAfter, Status: "valid", SerialNumber: c.SerialNumber.String(), SHA256: fmt.Sprintf("%x", sha256.Sum256(c.Raw)),
			}
			if err := pki.CheckDates(c); err != nil {
				reports[i].Status = err.Error()
			}
		}
		return format.print(a.out, reports, func() { a.printCertificates(reports) })
	}
	return cmd
}

func (a *app) printCertificates(reports []certificateReport) {
	for i, r := range reports {
		if i > 0 {
			a.out.Linef("")
		}
		fields := &output.Table{}
		fields.Field("Subject", r.Subject)
		fields.Field("Issuer", r.Issuer)
		fields.Field("Authority", r.Authority)
		fields.Field("Names", r.Names)
		fields.Field("Permitted Domains", strings.Join(r.PermittedDomains, ", "))
		fields.Field("Expires", timeText(r.Expires))
		fields.Field("Status", r.Status)
		fields.Field("Serial Number", r.SerialNumber)
		fields.Field("SHA-256", r.SHA256)
		a.out.Table(fields)
	}
}

func expiryAfter(days int) (time.Time, error) {
	if days < 1 || days > maxDays {
		return time.Time{}, usagef("-days must be from 1 to %d", maxDays)
	}
	return time.Now().AddDate(0, 0, days), nil
}

// checkLabels keeps a flag's value fit for both a DNS name and the name of a file.
func checkLabels(flag, value string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	for label := range strings.SplitSeq(strings.ToLower(value), ".") {
		if label == "" || strings.Trim(label, allowed) != "" {
			return usagef("-%s must be letters, digits and dashes, with any dots between them, not %q", flag, value)
		}
	}
	return nil
}

// savePair writes NAME.pem and NAME-key.pem, or neither. It never replaces a file.
func (a *app) savePair(name string, pair pki.Pair) error {
	cert, key, err := pair.PEM()
	if err != nil {
		return err
	}
	certFile, keyFile := name+".pem", name+"-key.pem"
	if err := createFile(certFile, cert, 0o644); err != nil {
		return err
	}
	if err := createFile(keyFile, key, 0o600); err != nil {
		return errors.Join(err, os.Remove(certFile))
	}
	a.receipt.Files = []string{certFile, keyFile}
	a.out.Linef("Wrote %s, which expires on %s, and its key %s", certFile, pair.Chain[0].NotAfter.Format(time.DateOnly), keyFile)
	return nil
}

func createFile(name string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; move it away, or run this in another directory", name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
