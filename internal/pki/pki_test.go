package pki

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"
)

func TestRefusalsAreToldOnceAMinuteAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Refusals
		for range 2 {
			told := 0
			for i := range 1000 {
				if r.isNews(refusal{host: strconv.Itoa(i / 10)}) {
					must.Zero(t, i%10)
					told++
				}
			}
			must.Eq(t, maxRefusals, told)
			time.Sleep(time.Minute)
		}
	})
}

func TestAnIntermediateAuthorityTravelsWithWhatItSigns(t *testing.T) {
	expiry := time.Now().Add(time.Hour)
	root, err := NewAuthority(pkix.Name{CommonName: "root"}, nil, expiry)
	must.NoError(t, err)
	middle, err := sign(&root, &x509.Certificate{Subject: pkix.Name{CommonName: "middle"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign, NotAfter: expiry})
	must.NoError(t, err)
	leaf, err := middle.Issue([]string{"server.global.nomad"}, nil, expiry)
	must.NoError(t, err)
	_, err = leaf.Chain[0].Verify(x509.VerifyOptions{Roots: Pool(root.Chain), Intermediates: Pool(leaf.Chain[1:])})
	must.NoError(t, err)
}
