package seedvm

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/hpke"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// formatPrefix starts every sealed value and key. They stay in OpenNebula for good.
	formatPrefix = "v1."
	// maxOpenedSize bounds what a sealed value may unpack to.
	maxOpenedSize = 64 << 20
)

// purpose keeps a value that was sealed for one use from being taken for another.
type purpose string

const (
	forOrder    purpose = "omnebula seed v1 order"
	forReport   purpose = "omnebula seed v1 report"
	forHandover purpose = "omnebula seed v1 handover"
)

// encode uses only characters that OneGate and the context's `$` expansion leave alone.
func encode(data []byte) string { return formatPrefix + base64.RawURLEncoding.EncodeToString(data) }

func decode(text string) ([]byte, error) {
	body, ok := strings.CutPrefix(text, formatPrefix)
	if !ok {
		return nil, errors.New("it is not in format v1: the seed VM's programs must be of the same release as this one")
	}
	return base64.RawURLEncoding.DecodeString(body)
}

// specKey is the AES-256 key that only the launcher and one agent have.
type specKey []byte

func newSpecKey() specKey {
	key := make(specKey, 32)
	_, _ = rand.Read(key) // It never fails.
	return key
}

func (k specKey) aead() (cipher.AEAD, error) {
	block, err := aes.NewCipher(k)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func seal[T any](key specKey, use purpose, value T) (string, error) {
	aead, err := key.aead()
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(packer).Encode(value), packer.Close()); err != nil {
		return "", err
	}
	return encode(aead.Seal(nil, nil, packed.Bytes(), []byte(use))), nil
}

func open[T any](key specKey, use purpose, sealed string) (value T, err error) {
	aead, err := key.aead()
	if err != nil {
		return value, err
	}
	data, err := decode(sealed)
	if err != nil {
		return value, err
	}
	if data, err = aead.Open(nil, nil, data, []byte(use)); err != nil {
		return value, errors.New("it is damaged, or was sealed with another key")
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return value, err
	}
	err = json.NewDecoder(io.LimitReader(unpacker, maxOpenedSize)).Decode(&value)
	return value, err
}

// handoverKEM is a hybrid, since what it protects can be attacked at leisure.
func handoverKEM() hpke.KEM { return hpke.MLKEM768X25519() }

// offer is an agent's public key, with proof that its sender has read the context. OneGate shows no context,
// so whoever has only overheard the VM's token cannot put a key of their own in its place.
func offer(public hpke.PublicKey, pairingCode string) string {
	return encode(append(proof(public.Bytes(), pairingCode), public.Bytes()...))
}

func proof(public []byte, pairingCode string) []byte {
	mac := hmac.New(sha256.New, []byte(pairingCode))
	mac.Write(public)
	return mac.Sum(nil)
}

// handOver seals the key so that only the sender of the offer can read it.
func handOver(key specKey, offered, pairingCode string) (string, error) {
	data, err := decode(offered)
	if err != nil {
		return "", err
	}
	if len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], proof(data[sha256.Size:], pairingCode)) {
		return "", errors.New("its sender has not read this VM's context")
	}
	public, err := handoverKEM().NewPublicKey(data[sha256.Size:])
	if err != nil {
		return "", err
	}
	sealed, err := hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(forHandover), key)
	return encode(sealed), err
}

func takeOver(private hpke.PrivateKey, handover string) (specKey, error) {
	data, err := decode(handover)
	if err != nil {
		return nil, err
	}
	key, err := hpke.Open(private, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(forHandover), data)
	if err != nil {
		return nil, fmt.Errorf("it was sealed to another key: %w", err)
	}
	return key, nil
}
