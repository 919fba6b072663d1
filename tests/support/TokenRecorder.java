import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerExtensionsValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;

/** Lets every token in, and appends it and its extensions to the file in the property `tokens`. */
public class TokenRecorder implements AuthenticateCallbackHandler {
    public void handle(Callback[] callbacks) throws IOException {
        for (Callback callback : callbacks) {
            if (callback instanceof OAuthBearerValidatorCallback login) {
                long expiry = System.currentTimeMillis() + 3_600_000;
                login.token(new BasicOAuthBearerToken(login.tokenValue(), Set.of(), expiry, "anyone", 0L));
            } else if (callback instanceof OAuthBearerExtensionsValidatorCallback more) {
                String line = more.token().value() + " " + more.inputExtensions().map() + "\n";
                Path file = Path.of(System.getProperty("tokens"));
                Files.writeString(file, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            }
        }
    }

    public void configure(Map<String, ?> config, String mechanism, List<AppConfigurationEntry> entries) {}

    public void close() {}
}
