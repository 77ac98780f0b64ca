package seedvm

import (
	"context"
	"crypto/hpke"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/statedir"
)

var (
	identityFormat = statedir.Format[[]byte]{Kind: "SeedAgentIdentity", Version: 1}
	specKeyFormat  = statedir.Format[specKey]{Kind: "SeedSpecKey", Version: 1}
)

// obtainKey takes the spec's key from the disk or, the first time, from the launcher.
func (a *agent) obtainKey(ctx context.Context) (err error) {
	path := filepath.Join(a.Dir, "spec-key.json") // start.sh looks for this name.
	if a.key, err = specKeyFormat.Read(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	private, err := a.identity()
	if err != nil {
		return err
	}
	offered := offer(private.PublicKey(), a.Variable(pairingVariable))
	err = a.until(ctx, func() (bool, error) {
		attributes, err := a.gate.read(ctx)
		switch {
		case err != nil:
			return false, err
		case attributes[offerAttribute] != offered || attributes[startLogAttribute] != noStartLog:
			return false, a.gate.write(ctx, map[string]string{
				offerAttribute: offered, startLogAttribute: noStartLog,
				stateAttribute: string(ProvisioningManagement), reasonAttribute: waitingFor + "omnebula up to hand over the key",
			})
		case attributes[handoverAttribute] == "":
			return false, nil
		}
		if a.key, err = takeOver(private, attributes[handoverAttribute]); err != nil {
			return false, fmt.Errorf("opening %s: %w", handoverAttribute, err)
		}
		// Anyone can seal to a public key. Only the launcher's key opens the context.
		if _, err := open[order](a.key, forOrder, joinSpec(a.Variable)); err != nil {
			return false, fmt.Errorf("opening the spec in the context: %w", err)
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	return specKeyFormat.Write(path, a.key)
}

// identity is on the disk before it is offered, since the launcher hands the key to one identity only.
func (a *agent) identity() (hpke.PrivateKey, error) {
	path := filepath.Join(a.Dir, "identity.json")
	stored, err := identityFormat.Read(path)
	if err == nil {
		return handoverKEM().NewPrivateKey(stored)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	private, err := handoverKEM().GenerateKey()
	if err != nil {
		return nil, err
	}
	if stored, err = private.Bytes(); err != nil {
		return nil, err
	}
	return private, identityFormat.Write(path, stored)
}
