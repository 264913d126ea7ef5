"""`replay --fast` beside MediaPipe Pose, flat out.

Start-up is subtracted, as measured on one second of video. The recorded home clips are a few
seconds each, so their figure includes learning each one's background.
"""

from costs import compare_with_pose, decoding_ms, pose_ms, start_up, steady_ms
from inputs import Inputs, Video
from processes import replay
from report import figure, heading


def measure(inputs: Inputs) -> None:
    webcam = inputs.webcam(240)
    heading(f"Webcam clip, to and fro: {webcam}")
    own_ms, usage = steady_ms(inputs, [webcam])
    assert len(usage.messages) > webcam.seconds / 4, "the pipeline found too few events"
    figure("start-up and the first second", start_up(inputs, replay)[0], "s of CPU")
    figure("decoding and shrinking", decoding_ms([webcam], shrink=True, frames=1800), "ms a frame")
    compare_with_pose(own_ms, decoding_ms([webcam]), pose_ms(inputs, [webcam], 440), in_all=True)

    folder, home = inputs.data / "people/home", inputs.home(240)
    recorded = [Video.at(path) for path in sorted(folder.glob("home_*.mp4"))]
    visitors = Video.at(folder / "visitors.mp4")
    for title, videos, repeats, pose_frames, eventful in (
        (f"A home clip, to and fro: {home}", [home], 1, 340, True),
        (f"The {len(recorded)} home clips, as recorded", recorded, 2, 200, True),
        (f"The visitors at home: {visitors}", [visitors], 2, 700, False),
    ):
        heading(title)
        own_ms, usage = steady_ms(inputs, videos * repeats)
        assert usage.messages or not eventful, "the pipeline found no event"
        pose = pose_ms(inputs, videos, pose_frames)
        compare_with_pose(own_ms, decoding_ms(videos), pose, in_all=False)
