"""Which of a job's topics and permissions Kafka lacks."""

from kafka import KafkaAdminClient, errors

from producers.cluster import Topic, create, describe
from worker.live.check.findings import Findings
from worker.live.group import Group
from worker.live.job import Job


def check_access(
    admin: KafkaAdminClient, job: Job, is_new: bool, findings: Findings
) -> tuple[Job, dict[str, Topic]]:
    """Returns the job as a worker would take it, and those of its inputs that can be read."""
    topics, readable = job.topics, []
    found = {each["name"]: each for each in admin.describe_topics(topics.inputs + topics.outputs)}
    for name in topics.inputs + topics.outputs:
        right = "Read" if name in topics.inputs else "Write"
        error = errors.for_code(found[name]["error_code"])
        if error is errors.NoError:
            if right.upper() not in found[name]["authorized_operations"]:
                findings.problems.append(f"this user may not {right} topic {name}")
            elif right == "Read":
                readable.append(name)
            continue
        hidden = error is errors.TopicAuthorizationFailedError
        refused = hidden or bool(create(admin, [name], pretend=True))
        is_optional = name == topics.ratings and not job.needs_ratings
        if is_optional and refused:
            findings.notes.append(f"with no topic {name}, stars are read from {topics.reviews}")
            job = job.without_ratings_topic()
        elif not refused and (right == "Write" or is_optional):
            findings.notes.append(f"topic {name} is missing, and the worker will create it")
        else:
            lack = f"this user may not {right} topic {name}, if it exists"
            way_out = "; grant that" if hidden else "; create it"
            way_out += ", or name another" if name == topics.reviews else ", or turn it off"
            findings.problems.append((lack if hidden else f"topic {name} is missing") + way_out)

    group = Group(admin, job.name, job.group)
    if group.had_a_model() and is_new:
        findings.problems.append(f"group {group.name} shows that the model has vanished from Redis")
    if not group.may_copy(topics.reviews):
        findings.problems.append(
            f"this user may not Read group {group.name}; grant that, or name another with --group"
        )
    return job, describe(admin, readable) if readable else {}
