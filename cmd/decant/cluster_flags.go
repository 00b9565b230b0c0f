package main

import (
	"os"

	"github.com/spf13/cobra"

	"decant/pinot"
	"decant/problem"
)

// Secrets come only from the environment, since every user of a machine can read a command line.
const (
	passwordVariable = "DECANT_PINOT_PASSWORD" //nolint:gosec // the variable's name
	tokenVariable    = "DECANT_PINOT_TOKEN"    //nolint:gosec // the variable's name
)

// clusterFlags say how a command that needs no server reaches Pinot.
type clusterFlags struct {
	config                        pinot.Config
	caCert, clientCert, clientKey string
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.config.Controller, "controller", "", "the Pinot controller's `URL`")
	flags.StringVar(&f.config.Broker, "broker", "", "the Pinot broker's `URL`")
	flags.StringVar(&f.config.Username, "pinot-user", "", "the `name` for Basic auth, with $"+passwordVariable+"; for bearer auth set $"+tokenVariable)
	flags.StringVar(&f.caCert, "pinot-ca-cert", "", "a PEM `file` with the authority that signed Pinot's certificate")
	flags.StringVar(&f.clientCert, "pinot-client-cert", "", "a PEM `file` with the certificate to show to Pinot")
	flags.StringVar(&f.clientKey, "pinot-client-key", "", "a PEM `file` with that certificate's key")
	allowVariables(flags, "controller", "broker", "pinot-user", "pinot-ca-cert", "pinot-client-cert", "pinot-client-key")
	_ = cmd.MarkFlagRequired("controller")
	_ = cmd.MarkFlagRequired("broker")
}

func (f *clusterFlags) connect() (*pinot.Client, error) {
	config := f.config
	config.Password, config.Token = os.Getenv(passwordVariable), os.Getenv(tokenVariable)
	for pem, path := range map[*string]string{&config.CACert: f.caCert, &config.ClientCert: f.clientCert, &config.ClientKey: f.clientKey} {
		if path == "" {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, problem.New(problem.Invalid, "A certificate or key cannot be read: %s.", err).Because(err)
		}
		*pem = string(content)
	}
	client, err := pinot.New(config)
	if err != nil {
		return nil, problem.New(problem.Usage, "%s", err)
	}
	return client, nil
}
