import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Limits new topics as managed services do: 32 partitions, no `segment.ms`, and records of 8 MiB. */
public class ManagedPolicy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("__")) {
            return;
        }
        Map<String, String> settings = topic.configs();
        boolean isTooWide = topic.numPartitions() != null && topic.numPartitions() > 32;
        boolean takesTooMuch = Long.parseLong(settings.getOrDefault("max.message.bytes", "0")) > 8 << 20;
        if (isTooWide || takesTooMuch || settings.containsKey("segment.ms")) {
            throw new PolicyViolationException("not on this plan");
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
