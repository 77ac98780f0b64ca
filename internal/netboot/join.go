package netboot

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"go.yaml.in/yaml/v3"
)

const maxDataBytes = 256 << 10

// joinData is what is taken from the bootstrap data. Nothing else of it can reach a boot script.
type joinData struct {
	apiURL, eventSink, kernelLog string
	// certificates is PEM, without the line breaks that no reader needs.
	certificates string
}

type joinDocument struct {
	Kind         string `yaml:"kind"`
	APIURL       string `yaml:"apiUrl"`
	Endpoint     string `yaml:"endpoint"`
	URL          string `yaml:"url"`
	Certificates string `yaml:"certificates"`
}

func readJoinData(data []byte) (join joinData, err error) {
	if len(data) > maxDataBytes {
		return join, invalid("the bootstrap data is larger than the limit of %d KiB", maxDataBytes>>10)
	}
	// The parser's own words may quote the data.
	foreign := invalid("the bootstrap data is not Omni's join configuration alone, and a boot script is public; use an OmniConfig with boot.talos")
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document *joinDocument
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && join.apiURL != "":
			return join, nil
		case err != nil:
			return joinData{}, foreign
		case document == nil:
			continue
		}
		switch document.Kind {
		case "SideroLinkConfig":
			join.apiURL = document.APIURL
		case "EventSinkConfig":
			join.eventSink = document.Endpoint
		case "KmsgLogConfig":
			join.kernelLog = document.URL
		case "TrustedRootsConfig":
			certificates := compactCertificates(document.Certificates)
			if certificates == "" {
				return joinData{}, invalid("the CA in the bootstrap data holds no certificate")
			}
			join.certificates += certificates
		default:
			return joinData{}, foreign
		}
	}
}

// compactCertificates drops all that is no certificate, such as a key that was pasted along with one.
func compactCertificates(text string) string {
	var compact strings.Builder
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil {
			compact.WriteString("-----BEGIN CERTIFICATE-----\n" + base64.StdEncoding.EncodeToString(block.Bytes) + "\n-----END CERTIFICATE-----\n")
		}
	}
	return compact.String()
}

func (j joinData) trustDocument() string {
	return "apiVersion: v1alpha1\nkind: TrustedRootsConfig\nname: omnebula-omni\ncertificates: " + quote(j.certificates)
}

// args uses Talos's plain arguments where they survive the boot service, and inline documents for the rest.
func (j joinData) args(trustURL string, bss bool) ([]string, error) {
	var args, documents []string
	// Inline documents do not reach the disk, so they are the last resort.
	if !bss && strings.ContainsAny(j.apiURL, htmlEscaped) {
		documents = append(documents, "apiVersion: v1alpha1\nkind: SideroLinkConfig\napiUrl: "+quote(j.apiURL))
	} else {
		args = append(args, constants.KernelParamSideroLink+"="+j.apiURL)
	}
	if j.eventSink != "" {
		args = append(args, constants.KernelParamEventsSink+"="+j.eventSink)
	}
	if j.kernelLog != "" {
		args = append(args, constants.KernelParamLoggingKernel+"="+j.kernelLog)
	}
	switch {
	case trustURL != "":
		args = append(args, constants.KernelParamConfig+"="+trustURL)
	case j.certificates != "":
		documents = append(documents, j.trustDocument())
	}
	if len(documents) == 0 {
		return args, nil
	}
	value, err := inline(strings.Join(documents, "\n---\n"), bss)
	return append(args, constants.KernelParamConfigInline+"="+value), err
}
