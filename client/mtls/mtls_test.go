package mtls_test

import (
	"crypto/tls"
	"errors"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/testutil/certs"
	"github.com/drover-sched/drover/server"
)

func ExampleLoad() {
	id, err := mtls.Load(mtls.Config{CA: "nomad-agent-ca.pem", Cert: "global-cli-nomad.pem", Key: "global-cli-nomad-key.pem"})
	if err != nil {
		log.Fatal(err)
	}
	c := client.New(client.Config{Servers: []string{"10.0.0.1:4647"}, TLS: id})
	defer c.Close()
}

const serverName = "server.global.nomad"

func content(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must.NoError(t, err)
	return string(text)
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "edited.pem")
	must.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// connect returns the role that the listener sees.
func connect(t *testing.T, dialer, listener *mtls.Identity) (mtls.Role, error) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must.NoError(t, err)
	defer port.Close()
	near, err := net.Dial("tcp", port.Addr().String())
	must.NoError(t, err)
	defer near.Close()
	far, err := port.Accept()
	must.NoError(t, err)
	defer far.Close()
	dialled := make(chan error)
	go func() { dialled <- tls.Client(near, dialer.DialConfig()).Handshake() }()
	accepted := tls.Server(far, listener.ListenConfig())
	err = errors.Join(accepted.Handshake(), <-dialled)
	return listener.RoleOf(accepted.ConnectionState()), err
}

func TestOnlyItsExactNameGivesARole(t *testing.T) {
	ca := certs.NewAuthority(t, "ours")
	genuine := ca.Identity(mtls.RoleServer)
	for name, want := range map[string]mtls.Role{
		serverName: mtls.RoleServer, "client.global.nomad": mtls.RoleNode, "cli.global.nomad": mtls.RoleUser,
		"server.eu.nomad": mtls.RoleUser, "*.global.nomad": mtls.RoleUser, "server.global.nomad.example": mtls.RoleUser,
	} {
		id := certs.Load(t, ca.Issue(certs.Year, name))
		seen, err := connect(t, id, genuine)
		must.NoError(t, err)
		must.Eq(t, want, seen, must.Sprint(name))

		_, err = connect(t, genuine, id)
		must.Eq(t, want == mtls.RoleServer, err == nil, must.Sprint("listening as ", name, ": ", err))
	}
}

func TestAnEmbeddedServerNeedsAServersCertificate(t *testing.T) {
	_, err := server.New(server.Config{TLS: certs.NewAuthority(t, "ours").Identity(mtls.RoleNode)})
	must.ErrorContains(t, err, "must have the name "+serverName)
}

func TestFaultsNameTheFileAndTheCure(t *testing.T) {
	ca := certs.NewAuthority(t, "ours")
	good, foreign := ca.Issue(certs.Year, serverName), certs.NewAuthority(t, "theirs").Issue(certs.Year, serverName)
	node, expired := ca.Issue(certs.Year, "client.global.nomad"), ca.Issue(-time.Minute, serverName)
	cut := file(t, content(t, foreign.CA)[:200]+"\n"+content(t, good.CA))
	locked := file(t, strings.ReplaceAll(content(t, good.Key), "PRIVATE", "ENCRYPTED PRIVATE"))
	huge := file(t, strings.Repeat("\n", 1<<20+1))
	for _, c := range []struct{ ca, cert, key, region, blamed, want string }{
		{good.CA, node.Cert, node.Key, "", node.Cert, "needs the name server.global.nomad; make a new one with `drover tls cert create -server"},
		{good.CA, good.Cert, good.Key, "eu", good.Cert, "-server -region eu"},
		{good.CA, foreign.Cert, foreign.Key, "", foreign.Cert, `signed by "theirs", which is not an authority in ` + good.CA},
		{good.CA, expired.Cert, expired.Key, "", expired.Cert, "expired at"},
		{good.CA, good.Cert, node.Key, "", node.Key, "is not the key of the certificate in " + good.Cert},
		{good.CA, good.Key, good.Cert, "", good.Key, "holds no certificate"},
		{good.CA, good.Cert, good.Cert, "", good.Cert, "holds no private key"},
		{good.CA, good.Cert, locked, "", locked, "passphrase"},
		{cut, good.Cert, good.Key, "", cut, "damaged or cut short"},
		{huge, good.Cert, good.Key, "", huge, "limit of 1 MiB"},
		{"absent.pem", good.Cert, good.Key, "", "absent.pem", "no such file"},
		{"", good.Cert, good.Key, "", "", "needs three files"},
		{good.CA, good.Cert, content(t, good.Key), "", "", "not by its content"},
	} {
		_, err := mtls.Load(mtls.Config{CA: c.ca, Cert: c.cert, Key: c.key, Region: c.region, Role: mtls.RoleServer})
		must.ErrorContains(t, err, c.want)
		must.ErrorContains(t, err, c.blamed)
		must.StrNotContains(t, err.Error(), strings.Split(content(t, good.Key), "\n")[1])
	}
}

func TestFilesReadHoweverTheyWereSaved(t *testing.T) {
	good := certs.NewAuthority(t, "ours").Issue(certs.Year, serverName)
	lineEnds := func(end string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, "\n", end) }
	}
	for name, edit := range map[string]func(string) string{
		"CRLF": lineEnds("\r\n"), "CR": lineEnds("\r"), "indented": lineEnds(" \n    "), "spaced": lineEnds("\n\n"), "unended": strings.TrimSpace,
		"BOM":    func(text string) string { return "\ufeff" + text },
		"titled": func(text string) string { return "Bag Attributes\n" + text },
		"UTF-16": func(text string) string {
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			must.NoError(t, err)
			return wide
		},
	} {
		both := file(t, edit(content(t, good.Key)+content(t, good.Cert)))
		_, err := mtls.Load(mtls.Config{CA: file(t, edit(content(t, good.CA))), Cert: both, Key: both, Role: mtls.RoleServer})
		must.NoError(t, err, must.Sprint(name))
	}
}

func TestAnAuthorityIsReplacedByReloading(t *testing.T) {
	before, after := certs.NewAuthority(t, "before"), certs.NewAuthority(t, "after")
	bundle := file(t, content(t, before.File)+content(t, after.File))
	config, oldNode, newNode := before.Issue(certs.Year, serverName), before.Issue(certs.Year, "client.global.nomad"), after.Issue(certs.Year, "client.global.nomad")
	oldNode.CA, newNode.CA = bundle, bundle
	id := certs.Load(t, config)
	admits := func(oldOne, newOne bool) {
		t.Helper()
		for node, want := range map[*mtls.Config]bool{&oldNode: oldOne, &newNode: newOne} {
			_, err := connect(t, certs.Load(t, *node), id)
			must.Eq(t, want, err == nil, must.Sprint(err))
		}
	}
	admits(true, false)

	config.CA = bundle
	must.NoError(t, id.Reload(config))
	admits(true, true)

	config.CA, config.Role = after.File, mtls.RoleServer // too soon
	must.Error(t, id.Reload(config))
	admits(true, true)

	must.NoError(t, id.Reload(after.Issue(certs.Year, serverName)))
	admits(false, true)
}
