package rpc

import (
	"crypto/rand"
	"fmt"

	"github.com/drover-sched/drover/structs"
)

// Issue has a token made for a secret, which it makes up if none is given. That is done
// where a request starts, so that each repeat has the same one and no answer need hold it.
func Issue(secret string, create func(secret string) (*structs.ACLToken, error)) (structs.IssuedToken, error) {
	if secret == "" {
		var b [16]byte
		_, _ = rand.Read(b[:]) // documented never to fail
		secret = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	token, err := create(secret)
	if err != nil {
		return structs.IssuedToken{}, err
	}
	return structs.IssuedToken{ACLToken: *token, Secret: secret}, nil
}
