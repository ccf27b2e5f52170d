"""Writes a volume as the kinds of DICOM that scanners export."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.valuerep import format_number_as_ds

PATIENT = "Doe^Jane"


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def decimals(values):
    return [format_number_as_ds(round(float(value), 6)) for value in np.ravel(values)]


def image(frames, sop_class=uid.UltrasoundMultiFrameImageStorage, **attributes):
    """`frames` is one grey slice, a stack of them, or a stack of RGB slices."""
    dataset = item(SOPClassUID=sop_class, Modality="US", PatientName=PATIENT, SeriesInstanceUID="1.2.3")
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.set_pixel_data(frames, "RGB" if frames.ndim == 4 else "MONOCHROME2", 8 * frames.itemsize)
    dataset.update(item(**attributes))
    return dataset


def save(dataset, path):
    path.parent.mkdir(exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def region(width_mm, height_mm):
    return item(
        RegionSpatialFormat=1,
        RegionDataType=1,
        PhysicalUnitsXDirection=3,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=width_mm / 10,
        PhysicalDeltaY=height_mm / 10,
    )


def orientation(volume):
    return decimals((volume.ijk_to_world[:3, :2] / volume.spacing_mm[:2]).T)


def slices(volume):
    return [
        image(
            frame,
            uid.UltrasoundImageStorage,
            InstanceNumber=k + 1,
            PixelSpacing=decimals(volume.spacing_mm[1::-1]),
            ImagePositionPatient=decimals(volume.to_world([0, 0, k])),
            ImageOrientationPatient=orientation(volume),
        )
        for k, frame in enumerate(volume.array)
    ]


def save_series(datasets, folder):
    """Under names that have no ending, and whose order is not the slices'."""
    for dataset, number in zip(datasets, np.random.default_rng(0).permutation(len(datasets)), strict=True):
        save(dataset, folder / f"IM{number}")
    return folder


def multi_frame(volume, frames=None):
    """The classic class: calibrated by a region, in centimetres, and with no place in the world."""
    return image(
        volume.array if frames is None else frames,
        SequenceOfUltrasoundRegions=[region(*volume.spacing_mm[:2])],
        SpacingBetweenSlices=decimals(volume.spacing_mm[2]),
        FrameIncrementPointer=0x00181063,
        FrameTime=0,
    )


def enhanced(volume, space="Volume", data_types=("TISSUE_INTENSITY",)):
    """An Enhanced US Volume placed in `space`, with a frame of each data type at each place."""
    macro = "VolumeSequence" if space == "Volume" else "Sequence"

    def placed(name, value):
        numbers = [float(number) for number in value] if space == "Volume" else value
        return {f"Plane{name}{macro}": [item(**{f"Image{name}{space}": numbers})]}

    places = [(k, data_type) for k in range(len(volume.array)) for data_type in data_types]
    frames = [volume.array[k] // (1 if data_type == "TISSUE_INTENSITY" else 7) for k, data_type in places]
    measures = [item(PixelSpacing=decimals(volume.spacing_mm[1::-1]))]
    return image(
        np.stack(frames),
        uid.EnhancedUSVolumeStorage,
        SharedFunctionalGroupsSequence=[
            item(PixelMeasuresSequence=measures, **placed("Orientation", orientation(volume)))
        ],
        PerFrameFunctionalGroupsSequence=[
            item(
                ImageDataTypeSequence=[item(DataType=data_type)],
                **placed("Position", decimals(volume.to_world([0, 0, k]))),
            )
            for k, data_type in places
        ],
    )
