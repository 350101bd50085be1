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

func (a *app) tlsInfo(example string) *cobra.Command {
	return &cobra.Command{
		Use: "info FILE", Short: "Describe the certificates in a file", Example: example,
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			certificates, err := pki.ReadCertificates(args[0])
			for i, certificate := range certificates {
				if i > 0 {
					a.out.linef("")
				}
				fields, status := &table{}, "valid"
				if err := pki.CheckDates(certificate); err != nil {
					status = err.Error()
				}
				fields.field("Subject", certificate.Subject)
				fields.field("Issuer", certificate.Issuer.CommonName)
				fields.field("Authority", certificate.IsCA)
				fields.field("Names", pki.Names(certificate))
				fields.field("Permitted Domains", strings.Join(certificate.PermittedDNSDomains, ", "))
				fields.field("Expires", timeText(certificate.NotAfter))
				fields.field("Status", status)
				fields.field("Serial Number", certificate.SerialNumber)
				fields.field("SHA-256", fmt.Sprintf("%x", sha256.Sum256(certificate.Raw)))
				a.out.table(fields)
			}
			return err
		},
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
	a.out.linef("Wrote %s, which expires on %s, and its key %s", certFile, pair.Chain[0].NotAfter.Format(time.DateOnly), keyFile)
	return nil
}

func createFile(name string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; move it away, or run this in another folder", name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
